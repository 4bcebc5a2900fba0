"""The quickest sure way to each objective."""

from dataclasses import replace

import numpy as np

from iolopt.fitting.newton import Fits, gauss_newton, least_absolute
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem, Solution, Stop
from iolopt.fitting.search import MODERATE, THOROUGH, search
from iolopt.fitting.swarm import particle_swarm
from iolopt.formulas.model import LensModel
from iolopt.settings import Settings
from iolopt.settings.solvers import SwarmSettings


def auto(problem: Problem, settings: Settings) -> Solution:
    if not isinstance(problem.model, LensModel):
        return _black_box(problem, settings)
    return _from_start(problem, settings.seed)


def _from_start(problem: Problem, seed: int) -> Solution:
    if problem.objective.smooth:
        return _solution(gauss_newton(problem, problem.start))
    rough = gauss_newton(replace(problem, objective=OBJECTIVES["rms"]), problem.start).constants[0]
    if problem.objective.name == "mae":
        return _solution(least_absolute(problem, rough))
    return search(
        problem, rough, MODERATE if problem.objective.name == "median" else THOROUGH, np.random.default_rng(seed)
    )


def _black_box(problem: Problem, settings: Settings) -> Solution:
    """Nothing is known of its shape, so the swarm searches the whole box before the local method refines."""
    swarm = particle_swarm(problem, replace(settings, pso=SwarmSettings()))
    refined = _from_start(replace(problem, start=swarm.constants), settings.seed)
    _, (own, polished) = problem.evaluate(np.array([swarm.constants, refined.constants]))
    best = refined if refined.converged and polished <= own else swarm
    return replace(
        best, iterations=swarm.iterations + refined.iterations, evaluations=swarm.evaluations + refined.evaluations
    )


def _solution(fits: Fits) -> Solution:
    converged = bool(fits.converged[0])
    stopped = Stop.STEP_SIZE if converged else Stop.NO_PROGRESS
    return Solution(fits.constants[0], converged, stopped, fits.iterations, fits.evaluations, fits.iterations)
