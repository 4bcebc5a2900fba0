"""The constants in force for each group and formula. Every command takes them from `calibrate`."""
