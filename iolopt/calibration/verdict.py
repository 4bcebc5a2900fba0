"""Keep or change: the test, and its answer in a plain sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil
from statistics import NormalDist
from typing import Literal, TypeAlias

from iolopt.arrays import Floats
from iolopt.calibration.fit import FEWEST_EYES
from iolopt.eyes import Eyes
from iolopt.settings import Settings
from iolopt.stats import metrics
from iolopt.stats.patients import mean_by_patient

Advice: TypeAlias = Literal["keep", "change", "withheld"]

# Where a group is too small to show its own scatter: an SD of 0.45 D, with fellow eyes.
TYPICAL_VARIANCE = 0.45**2 * 1.3
# Beyond this share, automatic refractions would pull the constants themselves.
MOST_AUTOMATIC = 0.1


@dataclass(frozen=True)
class Offset:
    """The mean error with today's constants. Plus is more hyperopic than predicted."""

    dioptres: float
    interval: tuple[float, float]
    p: float
    eyes: int


@dataclass(frozen=True)
class ExpectedGain:
    """With today's constants, and with the new ones on patients that they were not fitted to."""

    mae_now: float
    mae_new: float
    within_half_now: float
    within_half_new: float


@dataclass(frozen=True)
class Verdict:
    advice: Advice
    sentence: str
    offset: Offset | None = None
    gain: ExpectedGain | None = None
    eyes_needed: int | None = None  # to know the offset within `advice.precision`
    reasons: list[str] = field(default_factory=list)  # for withholding


def reasons_to_withhold(eyes: Eyes, settings: Settings) -> list[str]:
    """Those that do not already cast doubt on the fit."""
    automatic = int(eyes.automatic_refraction.sum())
    if automatic > MOST_AUTOMATIC * len(eyes) and not settings.advice.accept_automatic_refractions:
        return [
            f"{automatic} of {len(eyes)} refractions are automatic, and those read too myopic with many lenses. "
            "Leave them out with --exclude, or set 'advice.accept_automatic_refractions'."
        ]
    if len(eyes) >= FEWEST_EYES and eyes.patient_codes().max() < FEWEST_EYES // 2 - 1:
        return ["The eyes belong to too few patients. Check the patient column."]
    return []


def withheld(eyes: int, reasons: Sequence[str], settings: Settings) -> Verdict:
    sentence, needed = f"No advice. {' '.join(reasons)}", None
    if eyes < FEWEST_EYES:
        needed = _eyes_needed(TYPICAL_VARIANCE, settings)
        sentence += f" {_need(needed, settings)}"
    return Verdict("withheld", sentence, eyes_needed=needed, reasons=list(reasons))


def keep_or_change(
    eyes: Eyes, errors_now: Floats, errors_new: Floats, now: str, new: str, settings: Settings
) -> Verdict:
    """`now` and `new` are the constants in words, and `errors_new` are held-out errors."""
    counted = ~eyes.automatic_refraction | settings.advice.accept_automatic_refractions
    errors_now, errors_new = errors_now[counted], errors_new[counted]
    mean = mean_by_patient(errors_now, eyes.take(counted).patient_codes())
    offset = Offset(mean.value, mean.interval(settings.level), mean.p(), len(errors_now))
    gain = ExpectedGain(
        float(metrics.mae(errors_now)),
        float(metrics.mae(errors_new)),
        float(metrics.within(errors_now, 0.5).mean()),
        float(metrics.within(errors_new, 0.5).mean()),
    )
    needed = _eyes_needed(mean.se**2 * offset.eyes, settings)
    threshold, size = settings.advice.threshold, abs(offset.dioptres)
    finding = _finding(offset, settings.level)
    if size < threshold:
        why = f"That is under the {threshold:g} D that would matter."
    elif offset.p >= 1 - settings.level:
        why = "That could be chance."
    elif size - abs(errors_new.mean()) < threshold / 2:
        why = "New constants for this objective would leave most of that."
    else:
        return Verdict("change", f"Change to {new}. {finding} {_expectation(gain)}", offset, gain, needed)
    more = f" {_need(needed, settings)}" if needed > offset.eyes else ""
    return Verdict("keep", f"Keep {now}. {finding} {why} {_expectation(gain)}{more}", offset, gain, needed)


def direction(dioptres: float) -> str:
    if abs(dioptres) < 0.005:
        return "neither more hyperopic nor more myopic"
    return f"{abs(dioptres):.2f} D more {'hyperopic' if dioptres > 0 else 'myopic'}"


def _finding(offset: Offset, level: float) -> str:
    low, high = (f"{end:+.2f}" if abs(end) >= 0.005 else "0.00" for end in offset.interval)
    return (
        f"With today's constants, eyes end {direction(offset.dioptres)} than predicted "
        f"({100 * level:g} % interval {low} to {high} D, {offset.eyes} eyes)."
    )


def _expectation(gain: ExpectedGain) -> str:
    if gain.mae_now - gain.mae_new < 0.005:
        return "New constants would gain nothing on new patients."
    return (
        f"On new patients, a change should take the mean absolute error from {gain.mae_now:.2f} to "
        f"{gain.mae_new:.2f} D, and the eyes within 0.5 D from {100 * gain.within_half_now:.0f} to "
        f"{100 * gain.within_half_new:.0f} %."
    )


def _eyes_needed(variance_per_eye: float, settings: Settings) -> int:
    z = NormalDist().inv_cdf((1 + settings.level) / 2)
    return max(FEWEST_EYES, ceil(z**2 * variance_per_eye / settings.advice.precision**2))


def _need(eyes: int, settings: Settings) -> str:
    return f"About {eyes} eyes would give the offset to within {settings.advice.precision:g} D."
