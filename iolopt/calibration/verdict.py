"""Keep or change: the tests behind the advice."""

from dataclasses import dataclass, replace
from math import ceil, sqrt
from statistics import NormalDist

import numpy as np

from iolopt.arrays import Bools, Floats, count_distinct
from iolopt.calibration.fit import FEWEST_EYES
from iolopt.cohort.lengths import LONG, SHORT
from iolopt.eyes import Eyes
from iolopt.findings import Finding
from iolopt.findings.calibration import AutomaticRefractions, ClearOffset, OffsetFromLengths, TooFewPatients
from iolopt.findings.verdict import ExpectedGain, Offset, Verdict
from iolopt.settings import Settings
from iolopt.settings.clinic import AdviceSettings
from iolopt.stats import metrics
from iolopt.stats.patients import Estimate, mean_by_patient

FEWEST_PATIENTS = 10
# With fewer eyes of a lens, skewed errors pass a test too often, so a change must pass one twice as strict.
SMALL_LENS = 40
# Beyond this share, the eyes with automatic refractions may be unlike the others.
MOST_AUTOMATIC = 0.1
# The least fall in the mean absolute error that is worth a change, at the default threshold.
LEAST_GAIN = 0.005
# For one run, shared among its groups. Twelve monthly runs then stay near 2 %.
ALARM_LEVEL = 0.005

# Where a group is too small to show its own scatter: an SD of 0.45 D, with fellow eyes.
TYPICAL_VARIANCE = 0.45**2 * 1.3
TYPICAL_PATIENTS = 4  # that this counts for, beside the group's own
FEWEST_FOR_OFFSET = 3


@dataclass(frozen=True, eq=False)
class Contrast:
    """Today's constants beside new ones."""

    eyes: Eyes
    errors_now: Floats
    errors_new: Floats  # held out
    bend: float  # how far the new ones move the predictions beyond an offset, rms
    # Eyes that stand in for a group's own do not show how sure its offset and slopes are. The clinic's model does.
    offset: Estimate | None = None
    slopes_p: float = 0.0
    own_eyes: int = 0
    lens_eyes: int = 0


def reasons_to_withhold(eyes: Eyes, settings: Settings) -> list[Finding]:
    """Those that do not already cast doubt on the fit."""
    if automatic := int(np.sum(~_counted(eyes, settings) & ~stray_automatic(eyes, settings))):
        return [AutomaticRefractions(automatic=automatic, eyes=len(eyes))]
    if len(eyes) >= FEWEST_EYES and (patients := count_distinct(eyes.patient)) < FEWEST_PATIENTS:
        return [TooFewPatients(patients=patients, fewest=FEWEST_PATIENTS)]
    return []


def keep_or_change(contrast: Contrast, settings: Settings) -> tuple[Verdict, list[Finding]]:
    counted = _counted(contrast.eyes, settings)
    eyes = contrast.eyes.take(counted)
    errors_now, errors_new = contrast.errors_now[counted], contrast.errors_new[counted]
    patient, threshold, chance = eyes.patient_codes(), settings.advice.threshold, 1 - settings.level
    mean = contrast.offset or mean_by_patient(errors_now, patient)
    behind = contrast.own_eyes if contrast.offset else len(eyes)
    offset = Offset(mean.value, mean.interval(settings.level), mean.p(), behind, bool(contrast.offset))
    gain = ExpectedGain(
        *(float(metrics.mae(errors)) for errors in (errors_now, errors_new)),
        *(float(metrics.within(errors, 0.5).mean()) for errors in (errors_now, errors_new)),
    )
    needed = _eyes_needed(mean.se**2 * behind, settings) if not contrast.offset else None
    keep = Verdict(advice="keep", offset=offset, gain=gain, eyes_needed=needed)

    size = abs(offset.dioptres)
    gains = gain.mae_now - gain.mae_new >= LEAST_GAIN * min(1, threshold / AdviceSettings.threshold) ** 2
    clear_offset, slopes_p = size >= threshold and offset.p < chance, 1.0
    if gains and contrast.bend >= threshold:
        # Where today's constants are right, new ones lose on held-out patients, so this adds next to no false advice.
        fall = mean_by_patient(np.abs(errors_now - errors_now.mean()) - np.abs(errors_new - errors_new.mean()), patient)
        slopes_p = max(fall.p() / 2, contrast.slopes_p) if fall.value > 0 else 1.0
    # Where the error runs with axial length, even the best constant leaves an offset.
    removable = replace(mean, value=mean.value - float(errors_new.mean()))
    worthwhile = clear_offset and gains and size - abs(errors_new.mean()) >= threshold / 2
    if worthwhile and removable.p() < chance / (2 if (contrast.lens_eyes or len(eyes)) < SMALL_LENS else 1):
        return replace(keep, advice="change", because="offset", p=min(offset.p, slopes_p)), []
    if slopes_p < chance:
        return replace(keep, advice="change", because="slopes", p=slopes_p), []
    if worthwhile or not clear_offset:
        return replace(keep, because="small" if size < threshold else "chance"), []
    source = _source_of_offset(eyes, errors_now, threshold)
    return replace(keep, because="lengths" if source else "no-gain"), [source] if source else []


def for_few_eyes(eyes: Eyes, errors_now: Floats, settings: Settings) -> tuple[Verdict, list[Finding]]:
    """Too few for a constant, which does not keep today's from being clearly wrong."""
    verdict = Verdict(advice="withheld", eyes_needed=_eyes_needed(TYPICAL_VARIANCE, settings))
    counted = _counted(eyes, settings)
    patient = eyes.take(counted).patient_codes()
    means = np.bincount(patient, errors_now[counted]) / np.bincount(patient)
    if len(means) < FEWEST_FOR_OFFSET:
        return verdict, []
    degrees = len(means) - 1 + TYPICAL_PATIENTS
    variance = (len(means) * means.var() + TYPICAL_PATIENTS * TYPICAL_VARIANCE) / degrees
    mean = Estimate(float(errors_now[counted].mean()), sqrt(variance / len(means)), degrees)
    offset = Offset(mean.value, mean.interval(settings.level), mean.p(), len(patient))
    if offset.p >= ALARM_LEVEL or abs(offset.dioptres) < settings.advice.threshold:
        return replace(verdict, offset=offset), []
    finding = ClearOffset(dioptres=offset.dioptres, interval=offset.interval, level=settings.level, eyes=offset.eyes)
    return replace(verdict, because="offset", p=offset.p, offset=offset), [finding]


def stray_automatic(eyes: Eyes, settings: Settings) -> Bools:
    """The automatic refractions, if they are few enough for the constants to enter to do without them."""
    automatic = ~_counted(eyes, settings)
    return automatic & (automatic.sum() <= MOST_AUTOMATIC * len(eyes))


def _counted(eyes: Eyes, settings: Settings) -> Bools:
    return ~eyes.automatic_refraction | settings.advice.accept_automatic_refractions


def _source_of_offset(eyes: Eyes, errors: Floats, threshold: float) -> OffsetFromLengths | None:
    """The long or the short eyes, if the others have no offset that matters in that direction."""
    for own, which, edge in ((eyes.al > LONG, "long", LONG), (eyes.al < SHORT, "short", SHORT)):
        if own.any() and not own.all() and np.sign(errors.mean()) * errors[~own].mean() < threshold:
            dioptres, others = float(errors[own].mean()), float(errors[~own].mean())
            if abs(dioptres - others) >= 2 * threshold:
                return OffsetFromLengths(which=which, edge=edge, dioptres=dioptres, others=others)
    return None


def _eyes_needed(variance_per_eye: float, settings: Settings) -> int:
    z = NormalDist().inv_cdf((1 + settings.level) / 2)
    return max(FEWEST_EYES, ceil(z**2 * variance_per_eye / settings.advice.precision**2))
