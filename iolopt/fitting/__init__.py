"""Finding constants: objectives, solvers and resampling."""
