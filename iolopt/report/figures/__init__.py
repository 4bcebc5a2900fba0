"""The figures: one module for each command, named after it. Only `svg` loads matplotlib."""
