"""The eyes of a run: screened, and in groups that share constants."""
