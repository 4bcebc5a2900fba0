"""What one cell says: a number, a date, an acuity, a label or a remark."""
