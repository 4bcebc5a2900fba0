"""From a clinic's files to eyes: reading, column names, units and joins."""
