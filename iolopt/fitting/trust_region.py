"""SciPy's trust-region-reflective least squares, with the analytic Jacobian."""

import numpy as np

from iolopt.arrays import Floats
from iolopt.fitting.problem import Problem, Solution
from iolopt.settings import Settings

REASONS = {0: "iteration limit", 1: "first-order optimality", 3: "step size"}
# A zero mean is one more residual, with a target that moves until the mean is zero.
MEAN_WEIGHT = 30.0
MEAN_ROUNDS = 4


def trust_region(problem: Problem, settings: Settings) -> Solution:
    from scipy.optimize import least_squares

    options = settings.trf
    eye_weight = 0.0 if problem.only_centres else 1.0
    mean_weight = MEAN_WEIGHT * np.sqrt(len(problem.observed)) if problem.objective.centre else 0.0

    def residuals(constants: Floats, mean_target: float) -> Floats:
        errors = problem.errors(constants)
        return np.append(eye_weight * errors, mean_weight * (errors.mean() - mean_target))

    def jacobian(constants: Floats, _mean_target: float) -> Floats:
        slopes = -problem.model.jacobian(constants).T
        return np.vstack([eye_weight * slopes, mean_weight * slopes.mean(axis=0)])

    constants, mean_target, runs = problem.start, 0.0, []
    for _ in range(MEAN_ROUNDS if problem.objective.centre else 1):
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
