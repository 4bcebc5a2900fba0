"""One formula fitted to one group, and whether the fit can be trusted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.cohort.load import AnyFormula, Cohort, Group, load_cohort
from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.findings import Finding
from iolopt.findings.run import Said
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem, Solution
from iolopt.fitting.rounding import round_constants
from iolopt.fitting.solve import check_solver, solve
from iolopt.formulas import FORMULAS
from iolopt.formulas.formula import Formula
from iolopt.intake.read import Data
from iolopt.settings import Settings
from iolopt.settings.resolve import Config, resolve_settings

FEWEST_EYES = 20
LOW_POWER = 5.0


@dataclass(frozen=True, eq=False)
class Fit(Generic[AnyFormula]):
    group: Group
    formula: AnyFormula  # with its assumptions settled for these eyes
    eyes: Eyes  # those of the group that have what the formula needs
    problem: Problem
    solution: Solution | None  # None where no fit was possible
    doubts: list[str]  # any one of these rules out typing the constants into a biometer

    @property
    def constants(self) -> dict[str, float] | None:
        return self.formula.named(self.solution.constants) if self.solution else None

    @property
    def rounded(self) -> dict[str, float] | None:
        """As a biometer takes them, or None if the fit is in doubt."""
        if self.solution is None or self.doubts:
            return None
        return self.formula.named(round_constants(self.formula, self.problem, self.solution.constants))

    @cached_property
    def errors(self) -> Floats:
        """Achieved minus predicted refraction for each eye."""
        if self.solution is None:
            return np.full(len(self.eyes), np.nan)
        return self.problem.errors(self.solution.constants)

    @cached_property
    def patient(self) -> Ints:
        return self.eyes.patient_codes()


def settings_and_own_formulas(
    config: Config, formulas: Sequence[str | Formula] | None, options: Mapping[str, Any]
) -> tuple[Settings, list[Formula]]:
    """Names of formulas are settings. A user's own formulas are not."""
    formulas = [formulas] if isinstance(formulas, str | Formula) else formulas
    names = [formula for formula in formulas if isinstance(formula, str)] if formulas else None
    own = [formula for formula in formulas or () if isinstance(formula, Formula)]
    return resolve_settings(config, formulas=names, **options), own


def prepare_fitting(
    data: Data, config: Config, formulas: Sequence[str | Formula] | None, options: Mapping[str, Any]
) -> tuple[Cohort[Formula], Settings]:
    """Check the settings, read the data, and keep the formulas that the objective can serve."""
    settings, own = settings_and_own_formulas(config, formulas, options)
    check_fitting(settings)
    cohort = load_cohort(data, settings, own)
    return replace(cohort, formulas=served_formulas(cohort.formulas, settings, cohort.ledger.findings)), settings


def check_fitting(settings: Settings) -> None:
    """Refuse an objective that the solver or a chosen formula cannot serve, before any data is read."""
    check_solver(settings.solver, settings.objective)
    for name in settings.formulas:
        if reason := _unserved(FORMULAS[name], settings):
            raise InputError(f"{reason} Choose haigis or castrop, or use --objective mean.")


def served_formulas(formulas: Sequence[AnyFormula], settings: Settings, notes: list[Finding]) -> list[AnyFormula]:
    """Those that the objective can be used for. The others get a note."""
    reasons = [_unserved(formula, settings) for formula in formulas]
    if all(reasons):
        raise InputError(f"{reasons[0]} Use --objective mean, or add ACD for Haigis.")
    notes.extend(Said(text=f"{reason} It was not run.") for reason in reasons if reason)
    return [formula for formula, reason in zip(formulas, reasons, strict=True) if not reason]


def fit_group(group: Group, formula: AnyFormula, settings: Settings) -> Fit[AnyFormula]:
    eyes = group.eyes.take(group.eyes.has(formula.needs))
    formula = formula.settled_for(eyes, settings.castrop)
    problem = problem_for(formula, eyes, settings)
    doubts = _doubts_about_eyes(group, eyes)
    if len(eyes) < len(formula.constants):
        return Fit(group, formula, eyes, problem, None, doubts)
    solution = solve(problem, settings)
    doubts += _doubts_about_solution(formula, problem, solution)
    return Fit(group, formula, eyes, problem, solution if np.isfinite(solution.objective) else None, doubts)


def problem_for(formula: Formula, eyes: Eyes, settings: Settings) -> Problem:
    lower, upper = formula.bounds(settings.bounds.get(formula.name, {}))
    start = np.clip(formula.start, lower, upper)
    return Problem(formula.model(eyes), eyes.seq, start, lower, upper, OBJECTIVES[settings.objective])


def near_zero_power(eyes: Eyes) -> bool:
    """Whether most lenses are so weak that the refraction hardly depends on where they sit."""
    return bool(np.count_nonzero(np.abs(eyes.iol_power) <= LOW_POWER) > len(eyes) / 2)


def _unserved(formula: Formula, settings: Settings) -> str | None:
    if OBJECTIVES[settings.objective].needs_several_constants and len(formula.constants) == 1:
        return (
            f"The objective {settings.objective} holds the mean error at zero, which already fixes "
            f"the single constant of {formula.title}."
        )
    return None


def _doubts_about_eyes(group: Group, eyes: Eyes) -> list[str]:
    doubts = []
    if len(eyes) < FEWEST_EYES:
        doubts.append(f"Too few eyes: {len(eyes)}, and a constant to enter needs at least {FEWEST_EYES}.")
    if near_zero_power(eyes):
        doubts.append(f"Most lenses are near zero power (within ±{LOW_POWER:g} D), and say little about a constant.")
    if group.labels.get("lens") == "":
        doubts.append("The lens model is blank, so these eyes may have different lenses. Fill it in.")
    return doubts


def _doubts_about_solution(formula: Formula, problem: Problem, solution: Solution) -> list[str]:
    doubts = []
    if not solution.converged:
        doubts.append(f"The fit did not converge ({solution.stopped}). Try the default solver and settings.")
    if not replace(problem, start=solution.constants).determined:
        doubts.append("The eyes are too alike to determine every constant.")
    for index in np.flatnonzero(problem.on_bound(solution.constants)):
        doubts.append(
            f"{formula.constant_names[index]} ended on a bound of its range, {problem.lower[index]:g} to "
            f"{problem.upper[index]:g}. Check the data, or widen 'bounds'."
        )
    return doubts
