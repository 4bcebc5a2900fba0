"""What every solver takes, and what every solver gives back."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from iolopt.arrays import Bools, Floats, Index, blocks
from iolopt.fitting.objectives import OBJECTIVES, Objective
from iolopt.formulas.model import Model

# What a dioptre of centre costs where the bounds keep it from zero. No loss can gain as much.
CENTRE_PENALTY = 10.0
BOUND_TOLERANCE = 1e-4
RANK_TOLERANCE = 1e-11


@dataclass(frozen=True, eq=False)
class Problem:
    """Constants have the shape (..., constants) throughout, so a batch takes one call."""

    model: Model
    observed: Floats
    start: Floats
    lower: Floats
    upper: Floats
    objective: Objective = OBJECTIVES["rms"]
    centre_tolerance: float = 1e-10  # D

    def take(self, index: Index) -> "Problem":
        return replace(self, model=self.model.take(index), observed=self.observed[index])

    def errors(self, constants: Floats) -> Floats:
        return self.observed - self.model.predict(constants)

    def cost(self, loss: Floats | float, centre: Floats | float) -> Floats:
        """What every solver minimises, from the loss and the centre of the errors, however those were weighted.

        A single constant that has to zero a centre has no freedom left for the loss.
        """
        penalty = CENTRE_PENALTY * np.abs(centre) if self.objective.centre else 0.0
        return np.asarray(penalty if self.only_centres else loss + penalty)

    def residuals(self, errors: Floats) -> Floats:
        """For a smooth objective, the terms whose norm is minimised while the mean is held at zero.

        They are linear in the errors, so the errors' slopes give theirs.
        """
        return errors.mean(axis=-1, keepdims=True) if self.only_centres else errors / np.sqrt(errors.shape[-1])

    def value(self, constants: Floats) -> float:
        """The objective as it is reported: the loss or, for a single constant that zeroes a centre, what is left."""
        statistic = self.objective.centre if self.objective.centre and self.only_centres else self.objective.loss
        return abs(float(statistic(self.errors(constants))))

    def evaluate(self, candidates: Floats) -> tuple[Floats, Floats]:
        """Each candidate, moved to zero the centre where the objective has one, and its cost."""
        moved, costs = candidates.copy(), np.empty(len(candidates))
        for block in blocks(len(candidates), self.width):
            costs[block] = self._cost_after_centring(moved[block])
        return moved, np.where(np.isnan(costs), np.inf, costs)

    def on_bound(self, constants: Floats) -> Bools:
        tolerance = np.minimum(BOUND_TOLERANCE, (self.upper - self.lower) / 1000)
        return (constants <= self.lower + tolerance) | (constants >= self.upper - tolerance)

    @property
    def width(self) -> int:
        """The room that one candidate takes in the processor's cache."""
        return len(self.observed)

    @property
    def only_centres(self) -> bool:
        return self.objective.centre is not None and len(self.start) == 1

    @property
    def constrained(self) -> bool:
        """Whether there is both a loss to minimise and a centre to hold at zero."""
        return self.objective.centre is not None and not self.only_centres

    @property
    def determined(self) -> bool:
        """Whether the eyes vary enough to tell every constant from the others, near the start."""
        return bool(self._spectrum[0][0] > RANK_TOLERANCE)

    @cached_property
    def whitening(self) -> Floats:
        """A matrix W for which |step @ W| is the rms change of the predictions.

        Triplets lie in a long, flat valley. In these coordinates it is round.
        """
        values, vectors, scale = self._spectrum
        return scale[:, None] * vectors * np.sqrt(np.maximum(values, RANK_TOLERANCE))

    @cached_property
    def _jacobian(self) -> Floats:
        return np.nan_to_num(self.model.jacobian(self.start), posinf=0, neginf=0)

    @cached_property
    def _spectrum(self) -> tuple[Floats, Floats, Floats]:
        gram = self._jacobian @ self._jacobian.T / len(self.observed)
        scale = np.maximum(np.sqrt(np.diag(gram)), RANK_TOLERANCE)
        values, vectors = np.linalg.eigh(gram / np.outer(scale, scale))
        return values, vectors, scale

    @cached_property
    def _centring(self) -> tuple[int, float]:
        """The constant that moves all predictions most evenly, and their mean slope against it."""
        slopes = self._jacobian.mean(axis=1)
        column = int(np.argmax(np.abs(slopes) / self._spectrum[2]))
        return column, float(slopes[column]) or 1.0

    def _cost_after_centring(self, candidates: Floats) -> Floats:
        """Zero the centre in place with secant steps, as far as the bounds allow."""
        errors = self.errors(candidates)
        if self.objective.centre is None:
            return self.cost(self.objective.loss(errors), 0)
        column, typical_slope = self._centring
        centre, slope = self.objective.centre(errors), np.full(len(candidates), typical_slope)
        for _ in range(30):
            before = candidates[:, column].copy()
            after = (before + centre / slope).clip(self.lower[column], self.upper[column])
            moving = np.abs((after - before) * typical_slope) > self.centre_tolerance
            if not moving.any():
                break
            candidates[moving, column] = after[moving]
            errors[moving] = self.errors(candidates[moving])
            new_centre = self.objective.centre(errors[moving])
            secant = (centre[moving] - new_centre) / (after - before)[moving]
            slope[moving] = typical_slope * np.minimum(np.fmax(secant / typical_slope, 0.2), 20)
            centre[moving] = new_centre
        return self.cost(self.objective.loss(errors), centre)


@dataclass(frozen=True, eq=False)
class SwarmHistory:
    """The swarm after each iteration, from the start at index 0: (iterations, particles, constants)."""

    positions: Floats
    velocities: Floats
    best_positions: Floats
    best_costs: Floats  # (iterations,), of the whole swarm


class Stop(StrEnum):
    """Why a solver stopped."""

    STEP_SIZE = "step size"
    OPTIMALITY = "first-order optimality"
    CENTRED = "the centre is zero"
    STALLED = "the objective stopped falling"
    GATHERED = "the swarm gathered"
    LAST_ROUND = "the last round"
    ITERATION_LIMIT = "iteration limit"
    NO_PROGRESS = "no further progress"
    OFF_CENTRE = "the centre is not zero"
    NO_NUMBER = "the formula gave no number"
    SHORT = "short of the optimum"


@dataclass(frozen=True, eq=False)
class Solution:
    constants: Floats
    converged: bool
    stopped: Stop
    iterations: int
    evaluations: int
    gradient_evaluations: int = 0
    history: SwarmHistory | None = None
    # `solve` fills in these two.
    objective: float = np.nan
    seconds: float = 0.0
