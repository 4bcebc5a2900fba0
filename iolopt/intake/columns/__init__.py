"""What each column is, by its header and by the user's word."""
