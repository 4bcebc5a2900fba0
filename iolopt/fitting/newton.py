"""One batched, weighted, bounded Gauss-Newton fit. A resample or a fold is a row of weights."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.fitting.box import bounded_minimum
from iolopt.fitting.problem import Problem

# From errors to each one's cost, with its first and second derivative.
Loss = Callable[[Floats], tuple[Floats, Floats, Floats | float]]
# The mean prediction's slope against each constant, and the mean error.
Mean = tuple[Floats, Floats]

ZERO_MEAN_WEIGHT = 1e8
RIDGE = 1e-12
MAX_ITERATIONS = 100
MAX_HALVINGS = 50


@dataclass(frozen=True, eq=False)
class Fits:
    constants: Floats  # (fits, constants)
    converged: Bools
    iterations: int
    evaluations: int


def squared(errors: Floats) -> tuple[Floats, Floats, float]:
    return errors**2 / 2, errors, 1.0


def gauss_newton(
    problem: Problem,
    start: Floats,
    weights: Floats | None = None,
    observed: Floats | None = None,
    loss: Loss = squared,
    tolerance: float = 1e-9,
) -> Fits:
    """Fit once for each row of `weights` or `observed`, with zero mean error if the objective has a centre.

    A fit has converged when its next step would move the predictions by less than `tolerance` dioptres.
    """
    eyes = len(problem.observed)
    weights, observed = np.broadcast_arrays(
        np.atleast_2d(np.full(eyes, 1 / eyes) if weights is None else weights / weights.sum(-1, keepdims=True)),
        np.atleast_2d(problem.observed if observed is None else observed),
    )
    constants = np.clip(np.broadcast_to(start, (len(weights), len(problem.start))), problem.lower, problem.upper)
    converged = np.zeros(len(constants), dtype=bool)
    errors = observed - problem.model.predict(constants)
    active = np.arange(len(constants))
    # A step may raise the cost by rounding, or by the trace of mean error that the heavy residual leaves.
    slack = 1e-7 if problem.objective.centre else 1e-13
    iterations, evaluations = 0, 1
    while len(active) and iterations < MAX_ITERATIONS:
        iterations += 1
        step, distance = _newton_step(problem, constants[active], errors[active], weights[active], loss)
        converged[active] = distance < tolerance
        going = distance >= tolerance
        active, step = active[going], step[going]
        cost = _cost(problem, errors[active], weights[active], loss)
        waiting = np.arange(len(active))
        for _ in range(MAX_HALVINGS):
            if not len(waiting):
                break
            rows = active[waiting]
            trial = np.clip(constants[rows] + step[waiting], problem.lower, problem.upper)
            trial_errors = observed[rows] - problem.model.predict(trial)
            evaluations += 1
            better = _cost(problem, trial_errors, weights[rows], loss) <= cost[waiting] + slack
            constants[rows[better]], errors[rows[better]] = trial[better], trial_errors[better]
            waiting = waiting[~better]
            step[waiting] /= 2
        active = np.delete(active, waiting)
    return Fits(constants, converged, iterations, evaluations)


def least_absolute(
    problem: Problem,
    start: Floats,
    weights: Floats | None = None,
    observed: Floats | None = None,
    precision: float = 1e-7,
) -> Fits:
    """Minimise the mean absolute error, through ever sharper hyperbolas in place of |error|."""
    iterations = evaluations = 0
    for width in np.geomspace(0.1, precision, round(-np.log10(precision))):
        fits = gauss_newton(problem, start, weights, observed, _hyperbola(width), tolerance=width / 10)
        start = fits.constants
        iterations, evaluations = iterations + fits.iterations, evaluations + fits.evaluations
    return Fits(fits.constants, fits.converged, iterations, evaluations)


def unbounded_step(hessian: Floats, pull: Floats, mean: Mean | None) -> Floats:
    """A batch of Gauss-Newton steps that ignore the bounds, and zero the mean error where `mean` is given."""
    hessian, pull = _normal_equations(hessian, pull, mean)
    if pull.shape[1] == 1:
        return pull / hessian[:, 0]
    return np.linalg.solve(hessian, pull[..., None])[..., 0].astype(float, copy=False)


def _normal_equations(hessian: Floats, pull: Floats, mean: Mean | None) -> tuple[Floats, Floats]:
    """The normal equations, made safe to solve, with the mean error as one more and very heavy residual."""
    identity = np.eye(pull.shape[1])
    hessian = hessian + (RIDGE * hessian + 1e-30) * identity
    if mean is None:
        return hessian, pull
    slopes, value = mean
    hessian += ZERO_MEAN_WEIGHT * slopes[:, :, None] * slopes[:, None, :]
    hessian *= 1 + 1e-15 * identity  # the weight would round the ridge away
    return hessian, pull + ZERO_MEAN_WEIGHT * value[:, None] * slopes


def _hyperbola(width: float) -> Loss:
    def loss(errors: Floats) -> tuple[Floats, Floats, Floats]:
        squares = errors**2 + width**2
        value = np.sqrt(squares)
        return value, errors / value, width**2 / (value * squares)

    return loss


def _cost(problem: Problem, errors: Floats, weights: Floats, loss: Loss) -> Floats:
    return problem.cost(np.vecdot(weights, loss(errors)[0]), np.vecdot(weights, errors))


def _newton_step(
    problem: Problem, constants: Floats, errors: Floats, weights: Floats, loss: Loss
) -> tuple[Floats, Floats]:
    """The step, and the rms distance that it moves the predictions. Both are NaN where the model is."""
    jacobian = problem.model.jacobian(constants)
    _, slope, curvature = loss(errors)
    pull = np.vecdot(jacobian, (weights * slope)[:, None])
    hessian = (jacobian * (weights * curvature)[:, None]) @ jacobian.mT
    mean = (np.vecdot(jacobian, weights[:, None]), np.vecdot(weights, errors)) if problem.objective.centre else None
    hessian, pull = _normal_equations(hessian, pull, mean)
    step = bounded_minimum(hessian, pull, problem.lower - constants, problem.upper - constants)
    return step, np.sqrt(np.vecdot(weights, (step[:, None] @ jacobian)[:, 0] ** 2))
