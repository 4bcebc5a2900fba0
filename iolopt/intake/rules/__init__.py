"""Which eyes are used, and what they say about the reading."""
