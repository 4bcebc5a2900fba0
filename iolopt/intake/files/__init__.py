"""From paths to sheets of raw cells."""
