"""Whether each solver finds the least-squares optimum."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from iolopt.arrays import Floats
from iolopt.calibration.fit import problem_for
from iolopt.fitting.problem import Problem
from iolopt.fitting.solve import solve
from iolopt.formulas import FORMULAS
from iolopt.settings import Settings
from iolopt.settings.resolve import resolve_settings
from iolopt.settings.solvers import InteriorPointSettings
from iolopt.simulation import Clinic
from validation.study import StudyResult, for_seeds

SEEDS = 50
PAPER = resolve_settings(Path(__file__).parent.parent / "configs" / "langenbucher-2023-swarm.yaml")
SOLVERS = {
    "auto": (Settings(), 1e-5),
    "pso": (Settings(solver="pso"), 1e-3),
    "trf": (Settings(solver="trf"), 1e-3),
    "interior-point": (Settings(solver="interior-point"), 1e-3),
    "interior-point, analytic": (
        Settings(solver="interior-point", interior_point=InteriorPointSettings(gradient="analytic")),
        1e-3,
    ),
}


def reference_optimum(problem: Problem) -> Floats:
    """By another method than any of ours: dogleg steps in a box, on finite differences."""
    bounds = (problem.lower, problem.upper)
    tight: dict[str, Any] = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "x_scale": "jac"}
    return least_squares(problem.errors, problem.start, "3-point", bounds, "dogbox", **tight).x


def case(formula: str, on_wall: bool, seed: int) -> tuple[Problem, Floats]:
    """A cohort's problem and its optimum. On a wall, one constant is held short of its best value."""
    problem = problem_for(FORMULAS[formula], Clinic().simulate(888, seed), Settings())
    if on_wall:
        upper, held = problem.upper.copy(), seed % 3
        upper[held] = reference_optimum(problem)[held] - 0.02 * (problem.upper - problem.lower)[held]
        problem = replace(problem, upper=upper, start=np.minimum(problem.start, upper))
    return problem, reference_optimum(problem)


def misses(formula: str, on_wall: bool, seed: int) -> list[float]:
    """The largest error in any constant, for each solver. A fit that says it did not converge is infinitely far."""
    problem, best = case(formula, on_wall, seed)
    solutions = [solve(problem, replace(settings, seed=seed)) for settings, _ in SOLVERS.values()]
    return [np.abs(run.constants - best).max() if run.converged else np.inf for run in solutions]


def published_swarm(seed: int) -> tuple[float, bool]:
    problem = problem_for(FORMULAS["castrop"], Clinic().simulate(888, seed), PAPER)
    run = solve(problem, replace(PAPER, seed=seed))
    return np.abs(run.constants - reference_optimum(problem)).max(), run.converged


def findings() -> list[StudyResult]:
    cases = [(formula, on_wall) for formula in ("haigis", "castrop") for on_wall in (False, True)]
    worst = np.array([np.max(for_seeds(partial(misses, *one), SEEDS), axis=0) for one in cases]).T
    miss, converged = np.array(for_seeds(published_swarm, SEEDS)).T
    return [
        StudyResult(
            "The solvers reach the optimum",
            f"The largest error in any constant, over {SEEDS} simulated cohorts of 888 eyes, each with its own solver "
            "seed. The objective is rms, and the reference is SciPy's dogbox method run to machine precision. "
            "On the wall, one bound cuts off the free optimum.",
            ["Solver", "Haigis", "Haigis, on the wall", "Castrop", "Castrop, on the wall", "Target"],
            [
                [name, *(f"{value:.0e}" for value in row), f"{target:.0e}"]
                for (name, (_, target)), row in zip(SOLVERS.items(), worst, strict=True)
            ],
            f"With the published settings and box, the swarm came within 0.001 for Castrop on {(miss <= 1e-3).sum()} "
            f"of the {SEEDS} cohorts, and missed by up to {miss.max():.3f}. Of the {(miss > 1e-3).sum()} misses, "
            f"{((miss > 1e-3) & (converged == 0)).sum()} were flagged as not converged.",
            [name for (name, (_, target)), row in zip(SOLVERS.items(), worst, strict=True) if row.max() > target],
        )
    ]
