"""The comparison of formulas in one group."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.calibration.calibration import Calibration
from iolopt.calibration.fit import FEWEST_EYES
from iolopt.calibration.verdict import FEWEST_PATIENTS
from iolopt.cohort.groups import Group
from iolopt.cohort.lengths import mostly
from iolopt.eyes import Eyes
from iolopt.findings import Finding, distinct
from iolopt.findings.jobs import DominantErrors, NotCompared, TooFewToCompare, ZeroingFlatters
from iolopt.jobs.compare.entrants import Entrant, FittedFormula, OutsideColumn, Performance
from iolopt.jobs.compare.ranking import Field, enough_to_test
from iolopt.jobs.compare.results import CompareResult, GrossErrors, GroupComparison, Ranking
from iolopt.jobs.compare.same_eyes import Contest, covered_by_all, eye_keys
from iolopt.jobs.compare.subgroups import compare_subgroups
from iolopt.settings import Settings
from iolopt.stats.metric_intervals import Figures
from iolopt.stats.paired import TESTED
from iolopt.stats.patients import folds_by_patient
from iolopt.wording import sentences

# Errors above this many dioptres that make up this share of all the squared errors are worth a look at their rows.
DOMINANT_ERROR, DOMINANT_SHARE = 2.5, 0.05


def compare_group(
    contest: Contest,
    entrants: Sequence[Entrant],
    unscreened: Eyes | None,
    calibrated: Mapping[tuple[str, ...], Calibration],
    settings: Settings,
) -> GroupComparison:
    """`unscreened` is the group with its gross errors, if it had any. `calibrated` goes by labels and formula."""
    labels, eyes = contest.group.labels, contest.group.eyes
    patient = eyes.patient_codes()
    fold = None
    if enough_to_test(patient) and any(isinstance(entrant, FittedFormula) for entrant in contest.entrants):
        fold = folds_by_patient(patient, settings.compare.folds, np.random.default_rng(settings.seed))
    performances = _performances(contest.group, contest.entrants, fold, settings) if len(eyes) else {}
    errors = {name: performance.errors for name, performance in performances.items()}
    as_is = Field(labels, {name: own.as_is for name, own in errors.items()}, patient, settings)
    zeroed = replace(as_is, errors={name: own.zeroed for name, own in errors.items()})
    ranked = zeroed if fold is None else replace(as_is, errors={name: own.ranked for name, own in errors.items()})
    figures = as_is.figures, zeroed.figures, {} if fold is None else ranked.figures
    pairs = ranked.pairs(TESTED)
    ranking = ranked.ranking(pairs) if pairs else None
    gross_errors = None
    if ranking and unscreened:
        gross_errors = _with_gross_errors(contest, unscreened, fold, ranking, settings)
    findings = _about_the_eyes(eyes, patient)
    return GroupComparison(
        group=labels,
        eyes=len(eyes),
        patients=len(np.unique(patient)),
        eyes_lost=len(contest.unpredicted),
        lost_to=contest.lost_to,
        folds=None if fold is None else int(fold.max()) + 1,
        ranking=ranking,
        friedman=ranked.friedman() if pairs else None,
        with_gross_errors=gross_errors,
        subgroups=compare_subgroups(eyes, ranked) if performances and enough_to_test(patient) else [],
        findings=findings,
        flags=sentences(findings),
        compared=eyes,
        results=[
            _result(
                entrant,
                performances[entrant.name],
                contest.group,
                calibrated.get((*labels.values(), entrant.name)),
                *figures,
            )
            if entrant.name in performances
            else _no_result(entrant, contest)
            for entrant in entrants
        ],
        pairs=pairs,
        pairs_as_is=as_is.pairs(TESTED),
    )


def _performances(
    group: Group, entrants: Sequence[Entrant], fold: Ints | None, settings: Settings
) -> dict[str, Performance]:
    attempts = {entrant.name: entrant.perform(group, fold, settings) for entrant in entrants}
    return {name: performance for name, performance in attempts.items() if performance}


def _no_result(entrant: Entrant, contest: Contest) -> CompareResult:
    finding = NotCompared(
        because="no-prediction"
        if entrant not in contest.entrants
        else "no-fit"
        if len(contest.group.eyes)
        else "no-shared-eye"
    )
    return CompareResult(
        group=contest.group.labels,
        formula=entrant.name,
        title=entrant.title,
        outside=isinstance(entrant, OutsideColumn),
        findings=[finding],
        flags=sentences([finding]),
    )


def _result(
    entrant: Entrant,
    performance: Performance,
    group: Group,
    calibration: Calibration | None,
    as_is: dict[str, Figures],
    zeroed: dict[str, Figures],
    out_of_fold: dict[str, Figures],
) -> CompareResult:
    name, fit = entrant.name, performance.fit
    known = calibration.on_constants if calibration else []
    findings = distinct([*known, *performance.findings, *_dominant_error(performance.errors.ranked, group.eyes)])
    return CompareResult(
        group=group.labels,
        formula=name,
        title=entrant.title,
        outside=isinstance(entrant, OutsideColumn),
        eyes=len(group.eyes),
        constants=fit.constants if fit else None,
        rounded=fit.rounded if fit and calibration and calibration.rounded else None,
        recommended=calibration.recommended if calibration else None,
        metrics=as_is[name].metrics,
        metric_intervals=as_is[name].intervals,
        zeroing=performance.zeroing,
        zeroed=zeroed[name],
        out_of_fold=out_of_fold.get(name),
        findings=findings,
        flags=sentences(findings),
        notes=sentences(fit.formula.notes(fit.eyes)) if fit else [],
        errors=performance.errors,
    )


def _with_gross_errors(
    contest: Contest, unscreened: Eyes, fold: Ints | None, ranking: Ranking, settings: Settings
) -> GrossErrors | None:
    """The other eyes keep their folds, so that only the gross errors can make a difference."""
    compared, undrawn = contest.group.eyes, set(eye_keys(contest.undrawn))
    eyes = unscreened.take(covered_by_all(unscreened, contest.entrants))
    if undrawn:
        eyes = eyes.take(np.array([key not in undrawn for key in eye_keys(eyes)]))
    if len(eyes) == len(compared):
        return None
    if fold is not None:
        fold_of_patient = np.arange(eyes.patient.max() + 1) % (fold.max() + 1)
        fold_of_patient[compared.patient] = fold
        fold = fold_of_patient[eyes.patient]
    labels, entrants = contest.group.labels, [entrant for entrant in contest.entrants if entrant.name in ranking.order]
    performances = _performances(Group(labels, eyes), entrants, fold, settings)
    field = Field(
        labels, {name: own.errors.ranked for name, own in performances.items()}, eyes.patient_codes(), settings
    )
    if not field.testable:
        return None
    other = field.ranking(field.pairs([settings.compare.rank_by]))
    changes_conclusion = {other.order[0], *other.tied} != {ranking.order[0], *ranking.tied}
    return GrossErrors(
        len(eyes) - len(compared), other, field.values(), other.order != ranking.order, changes_conclusion
    )


def _dominant_error(errors: Floats, eyes: Eyes) -> list[Finding]:
    """Screening keeps an eye that any formula explains, so a slip in one column or measure reaches us."""
    large = np.flatnonzero(np.abs(errors) > DOMINANT_ERROR)
    if errors[large] @ errors[large] <= DOMINANT_SHARE * (errors @ errors):
        return []
    rows: dict[str, list[int]] = {}
    for source, row in zip(eyes.source[large], eyes.row[large].tolist(), strict=True):
        rows.setdefault(source.file, []).append(row)
    return [DominantErrors(limit=DOMINANT_ERROR, rows=rows)]


def _about_the_eyes(eyes: Eyes, patient: Ints) -> list[Finding]:
    findings: list[Finding] = []
    if not enough_to_test(patient):
        findings.append(TooFewToCompare(fewest_eyes=FEWEST_EYES, fewest_patients=FEWEST_PATIENTS))
    lengths = eyes.al[eyes.has(["al"])]
    if which := mostly(lengths):
        findings.append(ZeroingFlatters(which=which, median_al=float(np.median(lengths))))
    return findings
