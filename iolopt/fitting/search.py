"""The minimum of a rough objective, which has many local minima, near a fit that is roughly right."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.fitting.expansion import Expansion
from iolopt.fitting.problem import Problem, Solution, Stop
from iolopt.fitting.swarm import run_swarm
from iolopt.formulas.model import LensModel
from iolopt.settings.solvers import SwarmSettings
from iolopt.stats.metrics import rms

POLISH = SwarmSettings(
    particles=16,
    max_iterations=1000,
    initial_velocity=0,
    stall_iterations=20,
    objective_tolerance=1e-7,
    spread_tolerance=1e-6,
)


@dataclass(frozen=True)
class Effort:
    """In each round, each scout moves to the best of some random points about it, in an ever smaller radius."""

    rounds: tuple[tuple[int, int], ...]  # the best scouts that take part, and the points for each
    shrinkage: float
    polished: bool


THOROUGH = Effort(((60, 50), (60, 25), (48, 25), (36, 25), (24, 25), (16, 25), (10, 30), (6, 40), (4, 40)), 0.55, True)
# With the median held at zero, the rms is only faintly rough.
MODERATE = Effort(((16, 30), (12, 20), (6, 20), (3, 20)), 0.4, True)
# A resample's answer is needed only to a small part of its scatter.
QUICK = Effort(((3, 40), (3, 20), (2, 20), (1, 25)), 0.35, False)


@dataclass(frozen=True, eq=False, kw_only=True)
class Sketch(Problem):
    """The problem near some constants, at a fraction of the cost and to a ten-thousandth of a dioptre."""

    expansion: Expansion

    @classmethod
    def of(cls, problem: Problem, around: Floats) -> "Sketch":
        same: dict[str, Any] = {own.name: getattr(problem, own.name) for own in fields(problem)} | {
            "centre_tolerance": 1e-5
        }
        return cls(**same, expansion=Expansion(problem, around))

    @property
    def width(self) -> int:
        return len(self.observed) // 8  # single precision, and no temporary arrays

    def errors(self, constants: Floats) -> Floats:
        return self.expansion.errors(constants)

    def cost(self, loss: Floats | float, centre: Floats | float) -> Floats:
        """A centre that is zero as far as this can tell must not decide between two scouts."""
        return super().cost(loss, np.where(np.abs(centre) < 10 * self.centre_tolerance, 0, centre))


def search(problem: Problem, around: Floats, effort: Effort, rng: np.random.Generator) -> Solution:
    if problem.only_centres:
        (constants,), (cost,) = problem.evaluate(around[None])
        converged = cost < 1e-6 or problem.on_bound(constants).all()
        return Solution(constants, bool(converged), Stop.CENTRED if cost < 1e-6 else Stop.OFF_CENTRE, 1, 1)
    # Order statistics settle with the cube root of the number of eyes, and means with its square root.
    radius = 2 * float(rms(problem.errors(around))) / len(problem.observed) ** problem.objective.rate
    to_constants = np.linalg.inv(problem.whitening)

    def scattered(centres: Floats, points: int) -> Floats:
        """The first point about each centre is the centre itself."""
        lengths = radius * np.arange(points)[:, None] / points
        steps = rng.standard_normal((len(centres), points, len(around))) * lengths
        return np.clip(centres[:, None] + steps @ to_constants, problem.lower, problem.upper).reshape(-1, len(around))

    scouted = Sketch.of(problem, around) if isinstance(problem.model, LensModel) else problem
    scouts, evaluations = np.tile(around, (effort.rounds[0][0], 1)), 0
    for count, points in effort.rounds:
        cloud, costs = scouted.evaluate(scattered(scouts[:count], points))
        best = np.arange(count) * points + costs.reshape(count, points).argmin(axis=1)
        scouts, radius = cloud[best[np.argsort(costs[best])]], radius * effort.shrinkage
        evaluations += len(cloud)
    if not effort.polished:
        return Solution(
            problem.evaluate(scouts[:1])[0][0],
            bool(np.isfinite(costs.min())),
            Stop.LAST_ROUND,
            len(effort.rounds),
            evaluations,
        )
    swarm = run_swarm(problem, POLISH, scattered(scouts[:2], POLISH.particles // 2), rng)
    return replace(swarm, evaluations=evaluations + swarm.evaluations)
