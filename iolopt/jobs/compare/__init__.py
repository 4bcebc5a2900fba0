"""Which formula predicts best, and in which eyes."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from iolopt.audience import option
from iolopt.calibration.calibrate import calibrate
from iolopt.cohort.describe import describe
from iolopt.cohort.groups import split_into_groups
from iolopt.cohort.load import SURGERY, Cohort
from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.findings.run import NoFormulaCanRun
from iolopt.formulas.formula import Formula
from iolopt.intake.read import Data
from iolopt.jobs.compare.entrants import Entrant, FittedFormula, OutsideColumn, entrants_for
from iolopt.jobs.compare.group import compare_group
from iolopt.jobs.compare.ranking import resamples_for
from iolopt.jobs.compare.results import Comparison, SolverComparison
from iolopt.jobs.compare.same_eyes import Contest, account_for, contest_in
from iolopt.jobs.compare.solvers import compare_solvers
from iolopt.jobs.prepare import Formulas, fitting_cohort, fitting_settings
from iolopt.jobs.report import Account
from iolopt.progress import track
from iolopt.settings import Settings
from iolopt.settings.compare import CompareSettings
from iolopt.settings.resolve import Config


def compare(data: Data, config: Config = None, *, formulas: Formulas = None, **options: Any) -> Comparison:
    """Compare formulas, and the columns named in `predictions`, on each group of past surgeries.

    The arguments are those of `optimise`. The keys of the section `compare` are options too, as in `rank_by="mae"`.
    """
    settings, own = fitting_settings("compare", config, formulas, _nested(options))
    _check(settings)
    cohort = fitting_cohort(data, settings, own, needs=("seq",) if settings.predictions else SURGERY)
    if settings.compare.one_eye_per_patient and not cohort.ledger.names_patients:
        raise InputError(
            "One eye per patient needs to know the patients. "
            f"Name their column with {option('columns', {'patient': 'HEADER'})}."
        )
    entrants = _entrants(cohort, settings, chosen=bool(own or settings.formulas))
    contests = [contest_in(group, entrants, settings) for group in cohort.groups]
    account_for(contests, entrants, cohort.ledger)
    unscreened = _groups_with_gross_errors(cohort, settings)
    fitted = [entrant.formula for entrant in entrants if isinstance(entrant, FittedFormula)]
    calibrations = calibrate(replace(cohort, formulas=fitted), settings) if fitted else []
    calibrated = {(*one.group.values(), one.formula): one for one in calibrations if not one.undisclosed}
    groups = [
        compare_group(contest, entrants, unscreened.get(tuple(contest.group.labels.values())), calibrated, settings)
        for contest in track("Comparing formulas", contests)
    ]
    return Comparison(
        data=Account.of(cohort.ledger),
        settings=settings,
        calibrations=calibrations,
        resamples=resamples_for(settings),
        groups=groups,
        results=[result for group in groups for result in group.results],
        pairs=[pair for group in groups for pair in group.pairs],
        pairs_as_is=[pair for group in groups for pair in group.pairs_as_is],
        solvers=_solvers(contests, settings) if settings.compare.solvers else [],
        cohort=[describe(contest.group) for contest in contests if len(contest.group.eyes)],
    )


def _nested(options: dict[str, Any]) -> dict[str, Any]:
    keys = {key.name for key in fields(CompareSettings)}
    section = {key: value for key, value in options.items() if key in keys and value is not None}
    others = {key: value for key, value in options.items() if key not in keys}
    return others | {"compare": others.get("compare", {}) | section} if section else others


def _check(settings: Settings) -> None:
    if resamples_for(settings) < (fewest := round(10 / (1 - settings.level)) - 1):
        raise InputError(f"The level {settings.level:g} needs at least {fewest} resamples. Raise 'compare.resamples'.")
    if settings.compare.only_predictions and not settings.predictions:
        raise InputError(
            f"{option('only_predictions')} leaves nothing to compare. Name each column with {option('predictions')}."
        )


def _entrants(cohort: Cohort[Formula], settings: Settings, chosen: bool) -> list[Entrant]:
    formulas = [] if settings.compare.only_predictions else cohort.formulas
    if formulas and not cohort.eyes.has(["iol_power"]).any():
        if chosen:
            raise InputError(
                f"A formula needs the IOL power, which no eye has. Add the column, or drop {option('formulas')}."
            )
        cohort.ledger.note(NoFormulaCanRun(missing=["iol_power"]))
        formulas = []
    if settings.compare.solvers and not formulas:
        raise InputError(
            f"{option('solvers')} needs a formula to fit: give AL, corneal radii and IOL power, "
            f"and no {option('only_predictions')}."
        )
    entrants = entrants_for(formulas, list(dict.fromkeys(settings.predictions)))
    for entrant in entrants:
        if isinstance(entrant, OutsideColumn):
            entrant.check(cohort.eyes)
    return entrants


def _groups_with_gross_errors(cohort: Cohort[Formula], settings: Settings) -> dict[tuple[str, ...], Eyes]:
    if len(cohort.before_screening) == len(cohort.eyes):
        return {}
    return {tuple(group.labels.values()): group.eyes for group in split_into_groups(cohort.before_screening, settings)}


def _solvers(contests: Sequence[Contest], settings: Settings) -> list[SolverComparison]:
    comparisons = [
        compare_solvers(contest.group, entrant.formula, settings)
        for contest in contests
        for entrant in contest.entrants
        if isinstance(entrant, FittedFormula)
    ]
    return [comparison for comparison in comparisons if comparison]
