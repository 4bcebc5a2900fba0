"""The best constants for each lens and formula, and whether to change to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from iolopt.calibration.differences import GroupDifference, find_difference
from iolopt.calibration.drift import Drift, find_drift
from iolopt.calibration.fit import Fit, fit_group, prepare_fitting
from iolopt.calibration.in_use import check_current, every_current, unused_constants
from iolopt.calibration.practice import find_practice
from iolopt.calibration.undisclosed import ColumnEstimate, estimate
from iolopt.calibration.verdict import Verdict
from iolopt.cohort.describe import Description, describe
from iolopt.cohort.load import Cohort, Group, group_title, split_into_groups
from iolopt.findings.run import Said
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.formulas import FORMULAS
from iolopt.formulas.formula import Formula
from iolopt.intake.read import Data
from iolopt.jobs.optimise.results import OptimiseResult, result_of
from iolopt.jobs.report import Account, Report
from iolopt.progress import track
from iolopt.settings import Settings
from iolopt.settings.resolve import Config
from iolopt.stats.metrics import rms


@dataclass(frozen=True)
class Lead:
    """The formula or prediction column that a group's report leads with, and that alone can raise an alarm."""

    group: dict[str, str]
    formula: str


@dataclass(frozen=True, kw_only=True)
class Optimisation(Report):
    command: str = "optimise"
    results: list[OptimiseResult] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)
    estimates: list[ColumnEstimate] = field(default_factory=list)
    drift: list[Drift] = field(default_factory=list)
    differences: list[GroupDifference] = field(default_factory=list)
    cohort: list[Description] = field(default_factory=list, repr=False)

    def verdicts(self) -> list[tuple[OptimiseResult | ColumnEstimate, Verdict]]:
        entries: list[OptimiseResult | ColumnEstimate] = [*self.results, *self.estimates]
        return [(entry, entry.verdict) for entry in entries if entry.verdict]

    def lead_verdicts(self) -> list[tuple[OptimiseResult | ColumnEstimate, Verdict]]:
        leading = {(*lead.group.values(), lead.formula) for lead in self.leads}
        return [pair for pair in self.verdicts() if (*pair[0].group.values(), pair[0].formula) in leading]


def optimise(
    data: Data, config: Config = None, *, formulas: Sequence[str | Formula] | None = None, **options: Any
) -> Optimisation:
    """Fit each formula's constants to each group of past surgeries.

    `config` is a YAML file or a `Settings`, and `options` override its keys. `formulas` holds names and
    any of your own from `black_box`.
    """
    cohort, settings = prepare_fitting(data, config, formulas, options)
    check_current(cohort.eyes, settings)
    run = Optimisation(data=Account.of(cohort.ledger), settings=settings)
    chosen = cohort.formulas if formulas or settings.formulas else _with_those_in_use(cohort, settings)
    for group in track("Groups", cohort.groups):
        _add_group(run, group, chosen)
    run.data.findings.extend(Said(text=text) for text in unused_constants(cohort.eyes, settings))
    if settings.group_by:
        for pooled in split_into_groups(cohort.eyes, replace(settings, group_by=())):
            _add_difference(run, pooled)
    return replace(run, data=Account.of(run.data))


def _with_those_in_use(cohort: Cohort[Formula], settings: Settings) -> list[Formula]:
    """A clinic that gives constants for a form outside the default five wants that form too."""
    formulas = {formula.name: formula for formula in cohort.formulas}
    for current in every_current(settings):
        for formula in filter(None, map(FORMULAS.get, current)):
            if cohort.eyes.has(formula.needs).any() and not OBJECTIVES[settings.objective].needs_several_constants:
                formulas.setdefault(formula.name, formula)
    return list(formulas.values())


def _add_group(run: Optimisation, group: Group, formulas: Sequence[Formula]) -> None:
    settings = run.settings
    fits = [fit_group(group, formula, settings) for formula in formulas]
    practice = find_practice(group, fits, settings)
    best = _best(fits)
    drift = find_drift(best, settings) if best else None
    recent, recent_fits = group, fits
    if drift and drift.found:
        recent = Group(group.labels, group.eyes.take(group.eyes.surgery_date >= np.datetime64(drift.since)))
        recent_fits = [fit_group(recent, formula, settings) for formula in formulas]

    run.cohort.append(describe(group))
    for fit, recent_fit in zip(fits, recent_fits, strict=True):
        run.results.append(result_of(fit, recent_fit, practice, settings))
        if recent is not group:
            run.results[-1].flags.insert(0, str(drift))
    run.estimates.extend(estimate(header, recent, practice, settings) for header in practice.undisclosed)
    if drift:
        run.drift.append(drift)
    if practice.lead:
        run.leads.append(Lead(group.labels, practice.lead))
    elif not np.isnan(group.eyes.constant_used).all():
        run.data.note(Said(text=f"{group_title(group.labels)}: say with --uses whose constant constant_used holds."))


def _add_difference(run: Optimisation, pooled: Group) -> None:
    fits = [result.fit for result in run.results if pooled.labels.items() <= result.group.items()]
    leads = [lead.formula for lead in run.leads if pooled.labels.items() <= lead.group.items()]
    chosen = next((fit for fit in fits if fit.formula.name in leads), None) or _best(fits[: len(FORMULAS)]) or fits[0]
    if difference := find_difference(pooled, chosen.formula, run.settings):
        run.differences.append(difference)


def _best(fits: Sequence[Fit[Formula]]) -> Fit[Formula] | None:
    """The best-fitting formula among those that cover nearly all the eyes."""
    most = max(len(fit.eyes) for fit in fits)
    sound = [fit for fit in fits if not fit.doubts and len(fit.eyes) >= 0.9 * most]
    return min(sound, key=lambda fit: float(rms(fit.errors)), default=None)
