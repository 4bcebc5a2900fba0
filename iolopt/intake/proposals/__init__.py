"""What the headers leave open, as questions whose proposals come from the values and the optics."""
