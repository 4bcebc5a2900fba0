"""SciPy's interior-point method, `trust-constr`, on the objective as one number."""

import warnings
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.fitting.problem import Problem, Solution, Stop
from iolopt.settings import Settings

REASONS = {0: Stop.ITERATION_LIMIT, 1: Stop.OPTIMALITY, 2: Stop.STEP_SIZE, 4: Stop.OFF_CENTRE}
# SciPy's default barrier of 0.1 holds the answer away from a bound and still reports success.
INITIAL_BARRIER = 1e-6
# A larger tolerance would stop while the barrier still matters. With none, a zero gradient never stops.
VANISHED_GRADIENT = 1e-15
START_MARGIN = 0.01


def interior_point(problem: Problem, settings: Settings) -> Solution:
    from scipy.optimize import LinearConstraint, NonlinearConstraint, minimize

    options = settings.interior_point
    margin = START_MARGIN * (problem.upper - problem.lower)
    origin = np.clip(problem.start, problem.lower + margin, problem.upper - margin)
    to_constants = np.linalg.inv(problem.whitening)

    def errors(point: Floats) -> Floats:
        return problem.errors(origin + point @ to_constants)

    def error_slopes(point: Floats) -> Floats:
        return -to_constants @ problem.model.jacobian(origin + point @ to_constants)

    # The squared objective has the same minimum, and is smooth where the errors vanish.
    def squared(point: Floats) -> float:
        residuals = problem.residuals(errors(point))
        return float(residuals @ residuals) / 2

    def gradient(point: Floats) -> Floats:
        return problem.residuals(error_slopes(point)) @ problem.residuals(errors(point))

    analytic = options.gradient == "analytic"
    constraints: list[Any] = [
        LinearConstraint(to_constants.T, problem.lower - origin, problem.upper - origin, keep_feasible=True)
    ]
    if problem.constrained:
        mean_slopes: Any = (lambda point: error_slopes(point).mean(axis=1)) if analytic else "3-point"
        constraints.append(NonlinearConstraint(lambda point: errors(point).mean(), 0, 0, jac=mean_slopes))
    with warnings.catch_warnings():
        # SciPy remarks on every step too small to change the gradient, and on singular constraints.
        warnings.simplefilter("ignore", UserWarning)
        run = minimize(
            squared,
            np.zeros(len(origin)),
            method="trust-constr",
            jac=gradient if analytic else "3-point",
            constraints=constraints,
            options={
                "maxiter": options.max_iterations,
                "gtol": VANISHED_GRADIENT,
                "xtol": options.tolerance,
                "barrier_tol": options.tolerance,
                "initial_barrier_parameter": INITIAL_BARRIER,
                "initial_barrier_tolerance": INITIAL_BARRIER,
            },
        )
    constants = np.clip(origin + run.x @ to_constants, problem.lower, problem.upper)
    # With so small a gtol, SciPy calls any rounding error in the mean a violated constraint.
    status = 2 if run.status == 4 and run.constr_violation < options.tolerance else run.status
    return Solution(constants, status in (1, 2), REASONS[status], run.nit, run.nfev, run.njev if analytic else 0)
