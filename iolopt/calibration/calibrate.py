"""The one place where a cohort gets its calibrations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from iolopt.calibration.advise import Situation, calibrate_formula
from iolopt.calibration.calibration import Calibration
from iolopt.calibration.drift import find_drift, since_drift
from iolopt.calibration.fit import Fit, fit_group
from iolopt.calibration.in_use import spread_over_lenses
from iolopt.calibration.practice import find_practice
from iolopt.calibration.undisclosed import calibrate_column
from iolopt.cohort.groups import Group
from iolopt.cohort.load import SURGERY, AnyFormula, Cohort
from iolopt.cohort.retired import retired
from iolopt.findings import Finding
from iolopt.formulas.formula import Formula
from iolopt.progress import track
from iolopt.settings import Settings
from iolopt.stats.metrics import rms


def calibrate(cohort: Cohort[AnyFormula], settings: Settings) -> list[Calibration]:
    """For each group in turn: the cohort's formulas, and then the undisclosed ones."""
    if unplaced := spread_over_lenses(cohort.eyes, settings):
        cohort.ledger.note(unplaced)
        settings = replace(settings, current={}, used_before={}, made_with={})
    gone = retired(cohort.ledger, settings)
    out_of_use: list[list[Finding]] = [
        [gone[pair] for pair in group.labels.items() if pair in gone] for group in cohort.groups
    ]
    pairs = {
        (group.labels.get("lens"), group.labels.get("biometer"))
        for group, own in zip(cohort.groups, out_of_use, strict=True)
        if not own
    }
    biometers_of_lens = Counter(lens for lens, biometer in pairs if biometer)
    return [
        calibration
        for group, own in zip(track("Groups", cohort.groups), out_of_use, strict=True)
        for calibration in _of_group(
            group, cohort.formulas, own, biometers_of_lens[group.labels.get("lens")] > 1, settings
        )
    ]


def best_fit(fits: Sequence[Fit[Formula]]) -> Fit[Formula] | None:
    """The best-fitting formula among those that cover nearly all the eyes."""
    most = max((len(fit.eyes) for fit in fits), default=0)
    sound = [fit for fit in fits if not fit.doubts and len(fit.eyes) >= 0.9 * most]
    return min(sound, key=lambda fit: float(rms(fit.errors)), default=None)


def _of_group(
    group: Group, formulas: Sequence[Formula], out_of_use: list[Finding], shares_lens: bool, settings: Settings
) -> Iterator[Calibration]:
    # `compare` also takes eyes that have only an outcome and other calculators' predictions.
    group = Group(group.labels, group.eyes.take(group.eyes.has(SURGERY)))
    fits = [fit_group(group, formula, settings) for formula in formulas]
    practice, best = find_practice(group, [fit.formula for fit in fits], settings), best_fit(fits)
    drift = find_drift(best, settings) if best else None
    situation = Situation(group, since_drift(group, drift), drift, practice, out_of_use, shares_lens, settings)
    yield from (calibrate_formula(fit, situation) for fit in fits)
    yield from (calibrate_column(header, situation, best) for header in practice.undisclosed)
