"""What is compared, our formulas and outside columns, and each one's errors on a group's eyes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from iolopt.arrays import Bools, Floats, Ints
from iolopt.audience import option
from iolopt.calibration.fit import Fit, fit_group, near_zero_power, problem_for
from iolopt.calibration.held_out import Contender, HeldOut
from iolopt.calibration.in_use import stated_for
from iolopt.cohort.groups import Group
from iolopt.cohort.load import SURGERY
from iolopt.errors import InputError
from iolopt.eyes import MEASURES, Eyes
from iolopt.findings import Finding
from iolopt.findings.jobs import CopyOfOutcome, ImplausibleMean, NotZeroed
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem
from iolopt.fitting.refit import refit
from iolopt.formulas import CLINIC
from iolopt.formulas.anchored import anchored_formula
from iolopt.formulas.formula import Formula
from iolopt.jobs.compare.results import Errors, Zeroing
from iolopt.names import name_key
from iolopt.settings import Settings
from iolopt.stats.patients import folds_by_patient
from iolopt.wording.phrases import formula_title

# No calculator predicts a refraction this well, and none is this far off on average. Both are in dioptres.
LOWEST_REAL_SD = 0.12
HIGHEST_REAL_MEAN = 2.0
ZERO = 1e-4
HELD_OUT = " clinic"  # no header begins with a space


@dataclass(frozen=True, eq=False)
class Performance:
    errors: Errors
    zeroing: Zeroing | None
    findings: list[Finding]
    fit: Fit[Formula] | None = None
    given: dict[str, float] | None = None


@dataclass(frozen=True)
class FittedFormula:
    name: str
    title: str
    formula: Formula

    def covers(self, eyes: Eyes) -> Bools:
        return eyes.has((*self.formula.needs, "iol_power"))

    def perform(self, group: Group, fold: Ints | None, settings: Settings) -> Performance | None:
        """None where the formula cannot be fitted."""
        fit = fit_group(group, self.formula, settings)
        if fit.solution is None:
            return None
        constants, errors, zeroed = _zero_by_refit(fit.problem, fit.solution.constants, fold)
        if not np.isfinite([errors.zeroed, errors.ranked]).all():
            return None
        findings = fit.doubts if zeroed else [*fit.doubts, NotZeroed()]
        if given := stated_for(group, settings).current.get(self.name):
            errors = replace(errors, unfitted=fit.problem.errors(self.formula.vector(given)))
        return Performance(errors, Zeroing("constants", self.formula.named(constants)), findings, fit, given)


@dataclass(frozen=True)
class OutsideColumn:
    name: str
    title: str
    header: str

    def covers(self, eyes: Eyes) -> Bools:
        predicted, possible = eyes.predictions[self.header], MEASURES["seq"]
        return (predicted >= possible.low) & (predicted <= possible.high)

    def check(self, eyes: Eyes) -> None:
        if self.covers(eyes).sum() <= np.isfinite(eyes.predictions[self.header]).sum() / 2:
            raise InputError(
                f"The column '{self.header}' does not hold refractions. {option('predictions')} needs the refraction, "
                "in dioptres, that the calculator predicted for the implanted lens, and not a lens power."
            )

    def perform(self, group: Group, fold: Ints | None, settings: Settings) -> Performance:
        """The column goes through the same folds as our formulas.

        Zeroed on the very eyes that judge it, a copy of one of our formulas would beat that formula.
        """
        eyes = group.eyes
        as_is = eyes.seq - eyes.predictions[self.header]
        findings = _doubts_about_column(as_is)
        if settings.compare.zeroing == "lens-shift" and eyes.has(SURGERY).all() and not near_zero_power(eyes):
            formula = anchored_formula(self.header)
            problem = problem_for(formula, eyes, replace(settings, bounds={}))
            shift, errors, zeroed = _zero_by_refit(problem, formula.start, fold)
            if zeroed:
                return Performance(replace(errors, as_is=as_is), Zeroing("lens-shift", formula.named(shift)), findings)
        offset = float(as_is.mean())
        out_of_fold = None if fold is None else as_is - _mean_of_other_folds(as_is, fold)
        errors = Errors(as_is, as_is - offset, out_of_fold)
        return Performance(errors, Zeroing("subtraction", {"offset": offset}), findings)


@dataclass(frozen=True)
class HeldOutClinic:
    """The clinic's own formula, whose predictions for unseen patients come with the eyes."""

    name: str = CLINIC
    title: str = formula_title(CLINIC)

    def covers(self, eyes: Eyes) -> Bools:
        return eyes.has([HELD_OUT]) if HELD_OUT in eyes.columns else np.zeros(len(eyes), dtype=bool)

    def perform(self, group: Group, fold: Ints | None, settings: Settings) -> Performance:  # noqa: ARG002
        errors = group.eyes.seq - group.eyes.columns[HELD_OUT]
        return Performance(Errors(errors, errors - errors.mean(), None if fold is None else errors), None, [])


Entrant: TypeAlias = FittedFormula | OutsideColumn | HeldOutClinic


def entrants_for(formulas: Sequence[Formula], with_clinic: bool, headers: Sequence[str]) -> list[Entrant]:
    """A column keeps its header, and is marked where that could be taken for one of the formulas."""
    entrants: list[Entrant] = [FittedFormula(formula.name, formula.title, formula) for formula in formulas]
    entrants += [HeldOutClinic()] * with_clinic
    names = {entrant.name for entrant in entrants}
    alike = {name_key(text) for entrant in entrants for text in (entrant.name, entrant.title)}
    for header in headers:
        title = f"{header} (column)" if name_key(header) in alike else header
        entrants.append(OutsideColumn(title if header in names else header, title, header))
    return entrants


def with_clinic_predictions(held_out: HeldOut) -> list[Group]:
    """The cohort's groups, with each eye as predicted after learning from the other folds of all lenses."""
    settings, predicted = held_out.settings, {}
    if held_out.groups:
        patient, rng = held_out.eyes.patient_codes(), np.random.default_rng(settings.seed)
        fold = folds_by_patient(patient, settings.compare.folds, rng)
        splits = [(fold != own, fold == own) for own in range(fold.max() + 1)]
        errors = held_out.errors(splits, "Learning the clinic's formula")
        every = held_out.eyes.seq - errors.get(Contender(CLINIC), np.nan)
        predicted = {key: every[positions] for key, positions in held_out.positions.items()}
    groups = []
    for group in held_out.cohort.groups:
        own = np.full(len(group.eyes), np.nan)
        own[group.eyes.has(SURGERY)] = predicted.get(tuple(group.labels.values()), np.nan)
        groups.append(Group(group.labels, replace(group.eyes, columns={**group.eyes.columns, HELD_OUT: own})))
    return groups


def _zero_by_refit(problem: Problem, start: Floats, fold: Ints | None) -> tuple[Floats, Errors, bool]:
    """The constants for zero mean error, the errors from `start` onwards, and whether every mean came to zero."""
    used = np.ones((1, len(problem.observed)))
    if fold is not None:
        used = np.vstack([used, fold != np.arange(fold.max() + 1)[:, None]])
    zero_mean = replace(problem, objective=OBJECTIVES["mean"])
    constants, _ = refit(zero_mean, start, np.random.default_rng(0), used)
    errors = problem.errors(constants)
    out_of_fold = None if fold is None else errors[1 + fold, np.arange(len(fold))]
    zeroed = bool(np.all(np.abs(np.vecdot(errors, used)) < ZERO * used.sum(axis=1)))
    return constants[0], Errors(problem.errors(start), errors[0].copy(), out_of_fold), zeroed


def _mean_of_other_folds(values: Floats, fold: Ints) -> Floats:
    return ((values.sum() - np.bincount(fold, values)) / (len(values) - np.bincount(fold)))[fold]


def _doubts_about_column(errors: Floats) -> list[Finding]:
    if abs(errors.mean()) > HIGHEST_REAL_MEAN:
        return [ImplausibleMean(dioptres=float(errors.mean()))]
    return [CopyOfOutcome()] if len(errors) >= 10 and errors.std() < LOWEST_REAL_SD else []
