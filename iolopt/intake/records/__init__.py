"""From columns to one record for each eye."""
