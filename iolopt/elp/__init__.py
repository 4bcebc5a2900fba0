"""The learned lens position. What has been learned is plain data, and predicting from it needs only NumPy."""
