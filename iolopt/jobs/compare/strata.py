"""Fitting and zeroing, within eyes that share their constants. Only the errors are ever pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.calibration.calibration import Calibration
from iolopt.cohort.groups import Group
from iolopt.cohort.order import in_own_order
from iolopt.eyes import Eyes
from iolopt.findings import Finding, distinct
from iolopt.findings.jobs import DominantErrors, NotCompared, NotPooled
from iolopt.jobs.compare.entrants import Entrant, HeldOutClinic, OutsideColumn, Performance
from iolopt.jobs.compare.ranking import enough_to_test
from iolopt.jobs.compare.results import CompareResult
from iolopt.jobs.compare.same_eyes import Contest, covered_by_all, eye_keys
from iolopt.settings import Settings
from iolopt.stats.patients import folds_by_patient
from iolopt.wording import sentences

# Errors above this many dioptres that make up this share of all the squared errors are worth a look at their rows.
DOMINANT_ERROR, DOMINANT_SHARE = 2.5, 0.05

Performances = dict[str, Performance]


@dataclass(frozen=True, eq=False)
class Stratum:
    contest: Contest
    fold: Ints | None
    performances: Performances
    results: list[CompareResult]  # without their figures
    with_gross_errors: tuple[Eyes, Performances] | None

    @property
    def eyes(self) -> Eyes:
        return self.contest.group.eyes


def fit_stratum(
    contest: Contest,
    entrants: Sequence[Entrant],
    unscreened: Eyes | None,
    calibrated: Mapping[tuple[str, ...], Calibration],
    settings: Settings,
) -> Stratum:
    """`unscreened` is the group with its gross errors, if any. `calibrated` goes by labels and formula."""
    group, patient, fold = contest.group, contest.group.eyes.patient_codes(), None
    if enough_to_test(patient) and not all(isinstance(entrant, OutsideColumn) for entrant in contest.entrants):
        fold = folds_by_patient(patient, settings.compare.folds, np.random.default_rng(settings.seed))
    performances = _performances(group, contest.entrants, fold, settings) if len(group.eyes) else {}
    results = [
        _result(entrant, performances[entrant.name], group, calibrated.get((*group.labels.values(), entrant.name)))
        if entrant.name in performances
        else no_result(entrant, group.labels, _why_not(entrant, contest))
        for entrant in entrants
    ]
    again = None
    if unscreened and enough_to_test(patient) and HeldOutClinic() not in entrants:
        again = _with_gross_errors(contest, unscreened, fold, settings)
    return Stratum(contest, fold, performances, results, again)


def poolable(strata: Sequence[Stratum]) -> tuple[list[Stratum], list[str], list[Finding]]:
    """The strata and the formulas that can be judged together, and what was left out.

    A stratum too small for folds would flatter the formulas with most constants. One of unknown lenses would flatter
    the columns, which knew each lens. A formula takes part unless it would cost half of the eyes.
    """
    large = [one for one in strata if enough_to_test(one.eyes.patient_codes())]
    kept = [one for one in large if one.contest.group.labels.get("lens") != ""] or large
    kept = list(strata) if len(strata) == 1 else kept
    names = list(dict.fromkeys(name for one in kept for name in one.performances))
    covered = {name: _count([one for one in kept if name in one.performances]) for name in names}
    half, absent = max(covered.values(), default=0) / 2, []
    for name in sorted(names, key=lambda name: -covered[name]):
        if _count(having := [one for one in kept if name in one.performances]) >= half:
            kept = having
        else:
            absent.append(name)
    others = [one for one in strata if one not in kept and len(one.eyes)]
    found = NotPooled(groups=[one.contest.group.labels for one in others], eyes=_count(others), formulas=absent)
    return kept, [name for name in names if name not in absent], [found] if others or absent else []


def no_result(entrant: Entrant, labels: dict[str, str], *findings: Finding) -> CompareResult:
    return CompareResult(
        group=labels,
        formula=entrant.name,
        title=entrant.title,
        outside=isinstance(entrant, OutsideColumn),
        findings=list(findings),
        flags=sentences(findings),
    )


def _count(strata: Sequence[Stratum]) -> int:
    return sum(len(one.eyes) for one in strata)


def _performances(group: Group, entrants: Sequence[Entrant], fold: Ints | None, settings: Settings) -> Performances:
    attempts = {entrant.name: entrant.perform(group, fold, settings) for entrant in entrants}
    return {name: performance for name, performance in attempts.items() if performance}


def _why_not(entrant: Entrant, contest: Contest) -> NotCompared:
    if entrant not in contest.entrants:
        return NotCompared(because="no-prediction")
    return NotCompared(because="no-fit" if len(contest.group.eyes) else "no-shared-eye")


def _result(entrant: Entrant, performance: Performance, group: Group, calibration: Calibration | None) -> CompareResult:
    fit, known = performance.fit, calibration.on_constants if calibration else []
    findings = distinct([*known, *performance.findings, *_dominant_error(performance.errors.ranked, group.eyes)])
    return replace(
        no_result(entrant, group.labels, *findings),
        eyes=len(group.eyes),
        constants=fit.constants if fit else None,
        rounded=fit.rounded if fit and calibration and calibration.rounded else None,
        recommended=calibration.recommended if calibration else None,
        zeroing=performance.zeroing,
        given=performance.given,
        notes=sentences(fit.formula.notes(fit.eyes)) if fit else [],
    )


def _with_gross_errors(
    contest: Contest, unscreened: Eyes, fold: Ints | None, settings: Settings
) -> tuple[Eyes, Performances] | None:
    """The other eyes keep their folds, so that only the gross errors can make a difference."""
    compared, undrawn = contest.group.eyes, set(eye_keys(contest.undrawn))
    eyes = unscreened.take(covered_by_all(unscreened, contest.entrants))
    if undrawn:
        eyes = eyes.take(np.array([key not in undrawn for key in eye_keys(eyes)]))
    if len(eyes) == len(compared):
        return None
    eyes = in_own_order(eyes)
    if fold is not None:
        fold_of_patient = np.empty(eyes.patient.max() + 1, dtype=np.intp)
        fold_of_patient[eyes.patient] = eyes.patient_codes() % (fold.max() + 1)
        fold_of_patient[compared.patient] = fold
        fold = fold_of_patient[eyes.patient]
    return eyes, _performances(Group(contest.group.labels, eyes), contest.entrants, fold, settings)


def _dominant_error(errors: Floats, eyes: Eyes) -> list[Finding]:
    """Screening keeps an eye that any formula explains, so a slip in one column or measure reaches us."""
    large = np.abs(errors) > DOMINANT_ERROR
    if errors[large] @ errors[large] <= DOMINANT_SHARE * (errors @ errors):
        return []
    rows: dict[str, list[int]] = {}
    for file, _, row, _ in sorted(eye_keys(eyes.take(large)), key=lambda key: (key[0], key[2])):
        rows.setdefault(file, []).append(row)
    return [DominantErrors(limit=DOMINANT_ERROR, rows=rows)]
