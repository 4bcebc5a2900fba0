"""Timings beside a baseline. Run them with `python -m benchmarks`."""
