"""The Python API: one module for each job, from data to a report."""
