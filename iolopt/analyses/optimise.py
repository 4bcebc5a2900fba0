"""The best constants for each lens and formula."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from iolopt.analyses.cohort import load_cohort
from iolopt.analyses.current import check_current, current_constants
from iolopt.analyses.describe import Description, Ranges, describe, ranges
from iolopt.analyses.fit import Fit, check_fitting, fit_group, near_zero_power, served_formulas
from iolopt.analyses.report import DETAIL, Report
from iolopt.arrays import Floats
from iolopt.fitting.problem import Solution
from iolopt.fitting.rounding import round_constants
from iolopt.formulas.cornea import Cornea
from iolopt.formulas.formula import Formula
from iolopt.intake.read import Data
from iolopt.settings import Settings
from iolopt.settings.resolve import Config, resolve_settings
from iolopt.stats.metrics import Metrics, summarise


@dataclass(frozen=True)
class SolverRun:
    name: str
    objective: float
    converged: bool
    stopped: str
    iterations: int
    evaluations: int


@dataclass(frozen=True)
class Current:
    constants: dict[str, float]
    metrics: Metrics


@dataclass(frozen=True)
class Offset:
    """The mean error of weak lenses of one sign, with constants that were not fitted to them."""

    powers: str
    eyes: int
    dioptres: float
    constants: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class Result:
    group: dict[str, str]
    formula: str
    eyes: int
    constants: dict[str, float] | None
    rounded: dict[str, float] | None
    metrics: Metrics | None
    current: Current | None
    flags: list[str]
    notes: list[str]
    offsets: list[Offset]
    solver: SolverRun | None
    # What `predict` must know to use the constants on the right eyes.
    lenses: list[str]
    ranges: Ranges
    cornea: Cornea | None
    sum_of_segments: bool
    fit: Fit[Formula] = field(metadata=DETAIL, repr=False, compare=False)

    @property
    def errors(self) -> Floats:
        """Achieved minus predicted refraction for each of `fit.eyes`."""
        if self.fit.solution is None:
            return np.full(self.eyes, np.nan)
        return self.fit.problem.errors(self.fit.solution.constants)


@dataclass(frozen=True, kw_only=True)
class Optimisation(Report):
    command: str = "optimise"
    results: list[Result]
    cohort: list[Description] = field(repr=False)


def optimise(
    data: Data, config: Config = None, *, formulas: Sequence[str | Formula] | None = None, **options: Any
) -> Optimisation:
    """Fit each formula's constants to each group of past surgeries.

    `config` is a YAML file or a `Settings`, and `options` override its keys. `formulas` holds names and
    any of your own from `black_box`.
    """
    own = [formula for formula in formulas or () if isinstance(formula, Formula)]
    names = [formula for formula in formulas if isinstance(formula, str)] if formulas else None
    settings = resolve_settings(config, formulas=names, **options)
    check_fitting(settings)
    cohort = load_cohort(data, settings, own)
    check_current(cohort.eyes, settings)
    served = served_formulas(cohort.formulas, settings, cohort.ledger.notes)
    results = [_result(fit_group(group, formula, settings), settings) for group in cohort.groups for formula in served]
    return Optimisation(
        data=cohort.ledger,
        settings=settings,
        results=results,
        cohort=[describe(group) for group in cohort.groups],
    )


def _result(fit: Fit[Formula], settings: Settings) -> Result:
    formula, eyes, problem, solution = fit.formula, fit.eyes, fit.problem, fit.solution
    in_use = current_constants(fit.group, settings).get(formula.name)
    current = Current(in_use, summarise(problem.errors(formula.vector(in_use)))) if in_use and len(eyes) else None
    trusted = solution if not fit.doubts else None
    return Result(
        group=fit.group.labels,
        formula=formula.name,
        eyes=len(eyes),
        constants=formula.named(solution.constants) if solution else None,
        rounded=formula.named(round_constants(formula, problem, trusted.constants)) if trusted else None,
        metrics=summarise(problem.errors(solution.constants)) if solution else None,
        current=current,
        flags=fit.doubts,
        notes=formula.notes(eyes),
        offsets=_offsets(fit, formula.vector(in_use) if in_use else formula.start) if near_zero_power(eyes) else [],
        solver=_solver_run(settings.solver, solution) if solution else None,
        lenses=sorted(set(eyes.labels.get("lens", np.array([])).tolist())),
        ranges=ranges(eyes, (*formula.needs, "iol_power")),
        cornea=formula.cornea,
        sum_of_segments=bool(eyes.sum_of_segments.any()),
        fit=fit,
    )


def _solver_run(name: str, run: Solution) -> SolverRun:
    return SolverRun(name, run.objective, run.converged, run.stopped, run.iterations, run.evaluations)


def _offsets(fit: Fit[Formula], constants: Floats) -> list[Offset]:
    errors, power = fit.problem.errors(constants), fit.eyes.iol_power
    return [
        Offset(sign, int(chosen.sum()), float(errors[chosen].mean()), fit.formula.named(constants))
        for sign, chosen in (("plus", power >= 0), ("minus", power < 0))
        if chosen.any()
    ]
