"""The one way in to every solver."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

import numpy as np

from iolopt.audience import option
from iolopt.errors import InputError
from iolopt.fitting.auto import auto
from iolopt.fitting.interior_point import interior_point
from iolopt.fitting.newton import gauss_newton
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem, Solution, Stop
from iolopt.fitting.swarm import particle_swarm
from iolopt.fitting.trust_region import trust_region
from iolopt.settings import Settings

SOLVERS: dict[str, Callable[[Problem, Settings], Solution]] = {
    "auto": auto,
    "pso": particle_swarm,
    "trf": trust_region,
    "interior-point": interior_point,
}
GRADIENT_SOLVERS = ("trf", "interior-point")
OPTIMUM_TOLERANCE = 0.001


def check_solver(solver: str, objective: str) -> None:
    if solver in GRADIENT_SOLVERS and not OBJECTIVES[objective].smooth:
        raise InputError(
            f"The solver {solver} follows a gradient, and the objective {objective} has none. "
            f"Use {option('solver', 'auto')} or {option('solver', 'pso')}."
        )


def solve(problem: Problem, settings: Settings) -> Solution:
    check_solver(settings.solver, problem.objective.name)
    began = perf_counter()
    # Far from the answer a lens can lie behind the retina. Such candidates simply lose.
    with np.errstate(all="ignore"):
        solution = SOLVERS[settings.solver](problem, settings)
        solution = replace(solution, seconds=perf_counter() - began, objective=problem.value(solution.constants))
        if not np.isfinite(solution.objective):
            return replace(solution, converged=False, stopped=Stop.NO_NUMBER)
        if settings.solver != "auto" and solution.converged and _stopped_short(problem, solution):
            return replace(solution, converged=False, stopped=Stop.SHORT)
    return solution


def _stopped_short(problem: Problem, solution: Solution) -> bool:
    """A solver's own stop rule can fire early. Where the objective is smooth, that can be checked."""
    if not problem.objective.smooth:
        return False
    nearest = gauss_newton(problem, solution.constants)
    miss = np.abs(nearest.constants[0] - solution.constants).max()
    return bool(nearest.converged[0] and miss > OPTIMUM_TOLERANCE)
