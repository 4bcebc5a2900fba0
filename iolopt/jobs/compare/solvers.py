"""The three solvers on one problem: Table 2 of Langenbucher and others (2023)."""

from dataclasses import replace
from importlib import import_module
from math import isfinite

import numpy as np

from iolopt.calibration.fit import fit_group
from iolopt.cohort.groups import Group
from iolopt.fitting.problem import Solution
from iolopt.fitting.solve import GRADIENT_SOLVERS, OPTIMUM_TOLERANCE, solve
from iolopt.formulas.formula import Formula
from iolopt.jobs.compare.results import SolverComparison, SolverResult
from iolopt.progress import track
from iolopt.settings import Settings

# A rough objective can be as low at quite different constants, so there its value decides, to this many dioptres.
OBJECTIVE_TOLERANCE = 1e-4


def compare_solvers(group: Group, formula: Formula, settings: Settings) -> SolverComparison | None:
    """None where the formula cannot be fitted."""
    fit = fit_group(group, formula, replace(settings, solver="auto"))
    if fit.solution is None:
        return None
    problem, smooth = fit.problem, fit.problem.objective.smooth
    # Neither loading SciPy nor keeping the swarm's history may count as a solver's time.
    import_module("scipy.optimize")
    swarm = replace(settings, solver="pso", pso=replace(settings.pso, record_history=False, run_past_stop=False))
    seeds = range(settings.seed, settings.seed + settings.compare.swarm_seeds)
    swarms = [solve(problem, replace(swarm, seed=seed)) for seed in track(f"Swarms for {formula.title}", seeds)]
    runs = {"pso": swarms[0]}
    if smooth:
        runs |= {solver: solve(problem, replace(settings, solver=solver)) for solver in GRADIENT_SOLVERS}  # type: ignore[arg-type]
    history = solve(problem, replace(swarm, pso=replace(settings.pso, record_history=True))).history
    assert history is not None
    optimum = fit.solution if smooth else min([fit.solution, *swarms], key=lambda run: run.objective)

    def reached(run: Solution) -> bool:
        if smooth:
            return bool(np.abs(run.constants - optimum.constants).max() <= OPTIMUM_TOLERANCE)
        return run.objective <= optimum.objective + OBJECTIVE_TOLERANCE

    results = [
        SolverResult(
            solver,
            int(run.iterations),
            int(run.evaluations),
            int(run.gradient_evaluations),
            run.stopped.value,
            run.objective if isfinite(run.objective) else None,
            formula.named(run.constants),
            reached(run),
            run.seconds,
        )
        for solver, run in runs.items()
    ]
    share = sum(map(reached, swarms)) / len(swarms)
    best = formula.named(optimum.constants)
    return SolverComparison(group.labels, formula.name, len(fit.eyes), best, results, len(swarms), share, history)
