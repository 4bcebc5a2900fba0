"""The quickest sure way to each objective."""

from dataclasses import dataclass, replace

import numpy as np

from iolopt.arrays import Floats
from iolopt.fitting.newton import Fits, gauss_newton, least_absolute
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem, Solution
from iolopt.fitting.swarm import particle_swarm, run_swarm
from iolopt.formulas.model import LensModel
from iolopt.settings import Settings
from iolopt.settings.solvers import SwarmSettings


@dataclass(frozen=True)
class Effort:
    """Each of `swarms` starts from the best of `candidates` random points, and gathers to `tolerance` D."""

    swarms: int
    candidates: int
    particles: int
    tolerance: float


THOROUGH = Effort(swarms=6, candidates=1500, particles=30, tolerance=1e-7)


def auto(problem: Problem, settings: Settings) -> Solution:
    if not isinstance(problem.model, LensModel):
        return _black_box(problem, settings)
    return _from_start(problem, settings.seed)


def search(problem: Problem, around: Floats, effort: Effort, rng: np.random.Generator) -> Solution:
    """Search a rough objective, which has many local minima, near a fit that is roughly right."""
    if problem.only_centres:
        (constants,), (cost,) = problem.evaluate(around[None])
        converged = cost < 1e-6 or problem.on_bound(constants).all()
        return Solution(constants, bool(converged), "the centre is zero" if cost < 1e-6 else "no zero found", 1, 1)
    # Order statistics settle with the cube root of the number of eyes.
    reach = 2 * OBJECTIVES["rms"].loss(problem.errors(around)) / np.cbrt(len(problem.observed))
    to_constants = np.linalg.inv(problem.whitening)
    options = SwarmSettings(
        max_iterations=500,
        initial_velocity=0,
        stall_iterations=max(5, effort.particles),
        objective_tolerance=effort.tolerance,
        spread_tolerance=effort.tolerance,
    )
    runs = []
    for _ in range(effort.swarms):
        steps = rng.standard_normal((effort.candidates, len(around))) * rng.uniform(0, reach, (effort.candidates, 1))
        cloud, costs = problem.evaluate(np.clip(around + steps @ to_constants, problem.lower, problem.upper))
        runs.append(run_swarm(problem, options, cloud[np.argsort(costs)[: effort.particles]], rng))
    return replace(_best(problem, runs), evaluations=sum(run.evaluations + effort.candidates for run in runs))


def _from_start(problem: Problem, seed: int) -> Solution:
    if problem.objective.smooth:
        return _solution(gauss_newton(problem, problem.start))
    rough = gauss_newton(replace(problem, objective=OBJECTIVES["rms"]), problem.start).constants[0]
    if problem.objective.name == "mae":
        return _solution(least_absolute(problem, rough))
    return search(problem, rough, THOROUGH, np.random.default_rng(seed))


def _black_box(problem: Problem, settings: Settings) -> Solution:
    """Nothing is known of its shape, so the swarm searches the whole box before the local method refines."""
    swarm = particle_swarm(problem, replace(settings, pso=SwarmSettings()))
    refined = _from_start(replace(problem, start=swarm.constants), settings.seed)
    best = _best(problem, [refined, swarm])
    if not best.converged and swarm.converged:
        best = swarm
    return replace(best, evaluations=swarm.evaluations + refined.evaluations)


def _best(problem: Problem, runs: list[Solution]) -> Solution:
    _, costs = problem.evaluate(np.array([run.constants for run in runs]))
    return replace(runs[costs.argmin()], iterations=sum(run.iterations for run in runs))


def _solution(fits: Fits) -> Solution:
    converged = bool(fits.converged[0])
    stopped = "step size" if converged else "no further progress"
    return Solution(fits.constants[0], converged, stopped, fits.iterations, fits.evaluations, fits.iterations)
