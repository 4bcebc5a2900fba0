"""Faults of a whole file, which a fit would absorb without complaint."""

from collections.abc import Iterator, Sequence

import numpy as np

from iolopt.arrays import Floats, Ints, factorise, positions_by_code
from iolopt.audience import option
from iolopt.cohort.robust_fit import robust_sd
from iolopt.cohort.screening import Judgement
from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.settings import Settings

FEWEST_EYES = 8
FEWEST_DEGREES = 5
FEWEST_IN_ONE_FILE = 30  # of several
# Below this many eyes the limits widen, since so few can scatter much or little by chance.
ENOUGH_EYES = 25
LARGEST_SD = 1.2
SMALLEST_RMS = 0.12
SAME_AS_TARGET = 0.95
EYES_FOR_ONE_VALUE, EYES_FOR_TWO_VALUES = 40, 70
REVERSED_T, REVERSED_CORRELATION = -4.0, -0.3
WIDEST_REFRACTION = 3.0  # D; beyond it, a few gross errors would decide a correlation
DEEPEST_ACD, THINNEST_LT = 4.1, 3.7  # the medians of any clinic lie inside these

SWAPPED = "ACD and LT look swapped or shifted: most chambers are deeper than the lens is thick. Check their headers."
TARGET = "The outcome looks like the target refraction, and not like a measured one."
REVERSED = (
    "The sign of the outcome looks reversed: the more myopic an eye was meant to be, the more hyperopic it is "
    "recorded. Myopia must be negative."
)
SCATTERED = (
    "The outcome scatters by {:.1f} D (robust SD) around the best formula, where 0.3 to 0.6 D is usual. It looks "
    "like the refraction before surgery, or else the columns or rows are shifted."
)
PREDICTED = (
    "A formula matches the outcome to {:.2f} D (rms), closer than a refraction can be measured. The outcome looks "
    "like a prediction or the target."
)


def check_whole_file(eyes: Eyes, group: Ints, judged: Sequence[Judgement], settings: Settings) -> None:
    """All eyes together, and then each file on its own, since one wrong export could hide among the others."""
    errors = np.full((len(judged), len(eyes)), np.nan)
    for row, (able, fit, _) in zip(errors, judged, strict=True):
        row[able] = fit.errors
    constants = np.array([judgement.fit.constants for judgement in judged])
    freedom = np.maximum(1 - constants[:, None] / np.bincount(group)[group], 0)
    parts = [("", np.arange(len(eyes)))] if len(eyes) >= FEWEST_EYES else []
    if eyes.source[0] != eyes.source[-1]:
        files = positions_by_code(factorise(map(id, eyes.source))[0])
        parts += [(f"{eyes.source[own[0]]}: ", own) for own in files if len(own) >= FEWEST_IN_ONE_FILE]
    for where, own in parts:
        for name, finding in _suspicions(eyes.take(own) if where else eyes, errors[:, own], freedom[:, own]):
            if name not in settings.confirm:
                other = f" Name the measured refraction after surgery with {option('columns', {'seq': 'HEADER'})}."
                remedy = "" if name in ("columns", "sign") else other
                raise InputError(f"{where}{finding}{remedy} If the data is right, give {option('confirm', name)}.")


def _suspicions(eyes: Eyes, errors: Floats, freedom: Floats) -> Iterator[tuple[str, str]]:
    """`errors` has a row for each formula, and `freedom` the share of each error that its fit could not absorb."""
    both = eyes.has(["acd", "lt"])
    if both.sum() >= FEWEST_EYES and np.mean((eyes.acd[both] > DEEPEST_ACD) & (eyes.lt[both] < THINNEST_LT)) > 0.6:
        yield "columns", SWAPPED
    if _is_target(eyes):
        yield "target", TARGET
    served = np.flatnonzero(np.isnan(errors).mean(axis=1) < 0.5)
    if not len(served):
        return
    if _falls_with(eyes.seq, eyes.target) or all(_falls_with(eyes.seq, eyes.seq - errors[row]) for row in served):
        yield "sign", REVERSED
    sd = min(robust_sd(errors[row][~np.isnan(errors[row])]) for row in served)
    if sd > LARGEST_SD * max(1, ENOUGH_EYES / len(eyes)) ** 0.5:
        yield "scatter", SCATTERED.format(sd)
    for row in served:
        ordinary = np.abs(errors[row]) < WIDEST_REFRACTION
        degrees = freedom[row][ordinary].sum()
        rms = np.sqrt(np.sum(errors[row][ordinary] ** 2) / max(degrees, 1))
        if degrees >= FEWEST_DEGREES and rms < SMALLEST_RMS * min(1, degrees / ENOUGH_EYES):
            yield "prediction", PREDICTED.format(rms)


def _is_target(eyes: Eyes) -> bool:
    """A small clinic that writes 'plano' freely also has few values, so it takes many eyes to tell."""
    aimed = eyes.has(["target"])
    enough = FEWEST_EYES + 2 if len(set(eyes.target[aimed][:1000].tolist())) > 2 else EYES_FOR_ONE_VALUE
    same = np.count_nonzero(eyes.seq == eyes.target)
    if aimed.sum() >= enough and same >= (SAME_AS_TARGET if aimed.sum() >= EYES_FOR_TWO_VALUES else 1) * aimed.sum():
        return True
    # Without powers, a file may well hold errors as its predictions beside an outcome of zero.
    values = len(set(eyes.seq[eyes.has(["iol_power"])].tolist()))
    return (values == 1 and len(eyes) >= EYES_FOR_ONE_VALUE) or (values == 2 and len(eyes) >= EYES_FOR_TWO_VALUES)


def _falls_with(outcome: Floats, expected: Floats) -> bool:
    """Whether the two are clearly and negatively correlated."""
    known = ~np.isnan(expected)
    if known.sum() < FEWEST_EYES:
        return False
    x, y = (np.clip(values[known], -WIDEST_REFRACTION, WIDEST_REFRACTION) for values in (expected, outcome))
    x, y = x - x.mean(), y - y.mean()
    correlation = x @ y / (np.sqrt((x @ x) * (y @ y)) + 1e-9)
    t = correlation * np.sqrt((len(x) - 2) / max(1 - correlation**2, 1e-9))
    return bool(correlation < REVERSED_CORRELATION and t < REVERSED_T * max(1, ENOUGH_EYES / len(x)) ** 0.5)
