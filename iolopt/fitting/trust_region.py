"""SciPy's trust-region-reflective least squares, with the analytic Jacobian."""

import numpy as np

from iolopt.arrays import Floats
from iolopt.fitting.problem import Problem, Solution, Stop
from iolopt.settings import Settings

REASONS = {0: Stop.ITERATION_LIMIT, 1: Stop.OPTIMALITY, 3: Stop.STEP_SIZE}
# A zero mean is one more residual, with a target that moves until the mean is zero.
MEAN_WEIGHT = 30.0
MEAN_ROUNDS = 4


def trust_region(problem: Problem, settings: Settings) -> Solution:
    from scipy.optimize import least_squares

    options = settings.trf
    # SciPy's tolerance on the gradient is absolute, and meant for a sum of squares.
    scale, mean_weight = np.sqrt(len(problem.observed)), MEAN_WEIGHT * problem.constrained

    def with_mean(errors: Floats, target: float) -> Floats:
        mean = mean_weight * (errors.mean(axis=-1, keepdims=True) - target)
        return scale * np.concatenate([problem.residuals(errors), mean], axis=-1)

    def residuals(constants: Floats, mean_target: float) -> Floats:
        return with_mean(problem.errors(constants), mean_target)

    def jacobian(constants: Floats, _mean_target: float) -> Floats:
        return with_mean(-problem.model.jacobian(constants), 0).T

    constants, mean_target, runs = problem.start, 0.0, []
    for _ in range(MEAN_ROUNDS if problem.constrained else 1):
        run = least_squares(
            residuals,
            constants,
            jac=jacobian,
            bounds=(problem.lower, problem.upper),
            method="trf",
            x_scale="jac",
            ftol=None,  # in a flat valley the cost stalls long before the constants do
            xtol=options.tolerance,
            gtol=options.tolerance,
            max_nfev=options.max_iterations + 1,
            args=(mean_target,),
        )
        runs.append(run)
        constants = run.x
        mean_target -= float(problem.errors(constants).mean())
    evaluations = sum(run.nfev for run in runs)
    gradients = sum(run.njev or 0 for run in runs)
    return Solution(constants, run.status > 0, REASONS[run.status], evaluations - len(runs), evaluations, gradients)
