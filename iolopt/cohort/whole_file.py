"""Faults of a whole file, which a fit would absorb without complaint."""

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np

from iolopt.arrays import Floats, Ints, factorise, positions_by_code
from iolopt.cohort.robust_fit import robust_sd
from iolopt.cohort.screening import Judgement
from iolopt.eyes import Eyes
from iolopt.findings.questions import Question, SuspectData, Symptom
from iolopt.intake.interview import ask
from iolopt.intake.rules.doubts import is_partly_copied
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

FEWEST_NEAR_ZERO = 20
NEWEST = (6, 10, 20, 40)  # eyes
ZEROS_BY_CHANCE = 1e-5
FAR_FROM_ZERO, FEWEST_FAR, FAR_SHARE = 1.25, 4, 0.2


def check_whole_file(eyes: Eyes, group: Ints, judged: Sequence[Judgement], settings: Settings) -> None:
    """All eyes together, and then each file on its own, since one wrong export could hide among the others."""
    errors = np.full((len(judged), len(eyes)), np.nan)
    for row, (able, fit, _) in zip(errors, judged, strict=True):
        row[able] = fit.errors
    constants = np.array([judgement.fit.constants for judgement in judged])
    freedom = np.maximum(1 - constants[:, None] / np.bincount(group)[group], 0)
    parts: list[tuple[str | None, Ints]] = [(None, np.arange(len(eyes)))] if len(eyes) >= FEWEST_EYES else []
    if eyes.source[0] != eyes.source[-1]:
        files = positions_by_code(factorise(map(id, eyes.source))[0])
        parts += [(str(eyes.source[own[0]]), own) for own in files if len(own) >= FEWEST_IN_ONE_FILE]
    questions: dict[str, Question] = {}
    for where, own in parts:
        for name, sign, figure in _suspicions(eyes.take(own) if where else eyes, errors[:, own], freedom[:, own]):
            if name not in settings.confirm:
                questions.setdefault(
                    name, SuspectData(sign=sign, source=where, figure=figure, choices=({"confirm": [name]},))
                )
    ask(*questions.values())


def _suspicions(eyes: Eyes, errors: Floats, freedom: Floats) -> Iterator[tuple[str, Symptom, float | None]]:
    """The name that confirms each, what was seen, and its figure.

    `errors` has a row for each formula, and `freedom` the share of each error that its fit could not absorb.
    """
    both = eyes.has(["acd", "lt"])
    if both.sum() >= FEWEST_EYES and np.mean((eyes.acd[both] > DEEPEST_ACD) & (eyes.lt[both] < THINNEST_LT)) > 0.6:
        yield "columns", "swapped", None
    if _is_target(eyes):
        yield "target", "target", None
    elif is_partly_copied(eyes.seq, eyes.target):
        yield "target", "some-targets", None
    if zeros := _newest_zeros(eyes):
        yield "zeros", "newest-zeros", zeros
    if np.sum((eyes.seq > 0) & (eyes.seq <= 0.25)) >= FEWEST_NEAR_ZERO and not np.any(eyes.seq < 0):
        yield "sign", "unsigned", None
    served = np.flatnonzero(np.isnan(errors).mean(axis=1) < 0.5)
    if not len(served):
        return
    if _falls_with(eyes.seq, eyes.target) or all(_falls_with(eyes.seq, eyes.seq - errors[row]) for row in served):
        yield "sign", "reversed", None
    far = np.all(np.abs(eyes.seq - errors[served]) > FAR_FROM_ZERO, axis=0)
    zeros = int(np.sum(far & (eyes.seq == 0)))
    if zeros >= max(FEWEST_FAR, FAR_SHARE * far.sum()):
        yield "zeros", "unlikely-zeros", zeros
    sd = min(robust_sd(errors[row][~np.isnan(errors[row])]) for row in served)
    if sd > LARGEST_SD * max(1, ENOUGH_EYES / len(eyes)) ** 0.5:
        yield "scatter", "scatter", round(sd, 2)
    for row in served:
        ordinary = np.abs(errors[row]) < WIDEST_REFRACTION
        degrees = freedom[row][ordinary].sum()
        rms = np.sqrt(np.sum(errors[row][ordinary] ** 2) / max(degrees, 1))
        if degrees >= FEWEST_DEGREES and rms < SMALLEST_RMS * min(1, degrees / ENOUGH_EYES):
            yield "prediction", "prediction", round(float(rms), 3)


def _newest_zeros(eyes: Eyes) -> int:
    """How many of the newest outcomes are 0, if the earlier ones make that incredible. Undated, the last rows."""
    zero = eyes.seq == 0
    if not np.isnat(eyes.surgery_date).any():
        zero = zero[np.argsort(eyes.surgery_date, kind="stable")]
    for newest in reversed(NEWEST):
        zeros, earlier = int(zero[-newest:].sum()), zero[:-newest]
        if len(earlier) >= FEWEST_EYES and zeros >= 0.8 * newest:
            # Fisher's exact test
            total = zeros + int(earlier.sum())
            ways = sum(comb(total, own) * comb(len(zero) - total, newest - own) for own in range(zeros, newest + 1))
            if ways / comb(len(zero), newest) < ZEROS_BY_CHANCE:
                return zeros
    return 0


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
    # Where nearly all eyes had one target, a slip in one patient would decide it.
    others = np.argsort((x - x.mean()) * (y - y.mean()))[min(len(x) // ENOUGH_EYES, 2) :]
    x, y = x[others] - x[others].mean(), y[others] - y[others].mean()
    correlation = x @ y / (np.sqrt((x @ x) * (y @ y)) + 1e-9)
    t = correlation * np.sqrt((len(x) - 2) / max(1 - correlation**2, 1e-9))
    return bool(correlation < REVERSED_CORRELATION and t < REVERSED_T * max(1, ENOUGH_EYES / len(x)) ** 0.5)
