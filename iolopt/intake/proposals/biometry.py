"""The axial length and the cornea, by their sizes."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from iolopt.arrays import Floats
from iolopt.findings.questions import Answer, ColumnByValues, Question
from iolopt.intake.columns.known import CORNEA
from iolopt.intake.columns.shapes import K_TIMES_RADIUS, LARGEST_RADIUS, in_steps
from iolopt.intake.proposals.frame import Candidate, EyeFrame, headers_of, reading_as
from iolopt.intake.vocabulary import NOT_THE_USUAL

# Corneas differ more in their astigmatism than two measurements of one meridian do, in D.
LEAST_ASTIGMATISM_SD = 0.22


def length_question(frame: EyeFrame) -> Question | None:
    found = [own for own in frame.shaped_like("al") if not in_steps(own.values, 0.25)]
    if len(found) > 1:
        # A calculated power can have the size of a length, but only a length falls as the lens power rises.
        powers = [own for own in frame.shaped_like("iol_power", "iol_power") if in_steps(own.values, 0.25)]
        found = [own for own in found if any(correlation(own.values, one.values) < -0.5 for one in powers)] or found
    return _question("al", [{"al": own} for own in found])


def cornea_question(frame: EyeFrame) -> Question | None:
    """Radii come before K, which is taken for ordinary keratometry unless its header says otherwise."""
    for letter in "rk":
        found = frame.shaped_like(letter, *CORNEA)
        found = [own for own in found if not own.says(NOT_THE_USUAL["r"])] or found
        if len(found) == 1 and found[0].name:  # one meridian, and nothing for the other
            continue
        if len(found) == 1:
            return _question("r", [{letter: found[0]}])
        pairs = [pair for pair in combinations(found, 2) if _are_meridians(*pair)]
        pairs = [pair for pair in pairs if any(_is_mean(other, *pair) for other in found)] or pairs
        if found:
            readings = [_meridians(letter, pair) for pair in pairs] or [{letter: own} for own in found]
            return _question("r", readings)
    return None


def radius(frame: EyeFrame) -> Floats | None:
    """The mean radius from the columns that are read. Any keratometer index will do to compare readings."""
    for names in (("r1", "r2"), ("r",), ("k1", "k2"), ("k",), CORNEA):
        if found := [own.values for name in names if (own := frame.named(name))]:
            with np.errstate(divide="ignore"):
                return np.mean([np.where(own > LARGEST_RADIUS, K_TIMES_RADIUS / own, own) for own in found], axis=0)
    return None


def correlation(one: Floats, other: Floats) -> float:
    """Of the ranks, so that slips do not decide it."""
    both = np.isfinite(one) & np.isfinite(other)
    if both.sum() < 3 or not (np.ptp(one[both]) and np.ptp(other[both])):
        return 0.0
    ranks = [np.searchsorted(np.sort(own[both]), own[both]) for own in (one, other)]
    return float(np.asarray(np.corrcoef(ranks))[0, 1])


def _question(name: str, readings: Sequence[dict[str, Candidate]]) -> Question | None:
    if not readings:
        return None
    columns = list(dict.fromkeys(own for reading in readings for own in reading.values()))
    unusual = any(own.says(NOT_THE_USUAL[name]) for own in columns)
    answers: tuple[Answer, ...] = tuple(reading_as(**reading) for reading in readings)
    sure = len(answers) == 1 and not unusual
    return ColumnByValues(
        name=name,
        columns=headers_of(columns),
        median=columns[0].median(),
        unusual=unusual,
        proposal=answers[0] if sure else None,
        choices=() if sure else answers,
    )


def _in_dioptres(candidate: Candidate) -> Floats:
    values = np.where(candidate.values > 0, candidate.values, np.nan)
    return values if candidate.median() > LARGEST_RADIUS else K_TIMES_RADIUS / values


def _are_meridians(one: Candidate, other: Candidate) -> bool:
    """One is the flat one throughout, or else they differ widely, as the horizontal and the vertical one do."""
    difference = _in_dioptres(one) - _in_dioptres(other)
    difference = difference[np.isfinite(difference)]
    if len(difference) < 3 or correlation(one.values, other.values) < 0.5:
        return False
    ordered = max(np.mean(difference >= 0), np.mean(difference <= 0)) > 0.95
    return bool(difference.std() > LEAST_ASTIGMATISM_SD * (1 if ordered else 2.5))


def _is_mean(middle: Candidate, one: Candidate, other: Candidate) -> bool:
    gap = np.abs(_in_dioptres(middle) - (_in_dioptres(one) + _in_dioptres(other)) / 2)
    return middle not in (one, other) and bool(np.sum(gap < 0.06) > 0.9 * np.isfinite(gap).sum())


def _meridians(letter: str, pair: Sequence[Candidate]) -> dict[str, Candidate]:
    flat, steep = sorted(pair, key=lambda own: float(np.nanmean(_in_dioptres(own))))
    return {f"{letter}1": flat, f"{letter}2": steep}
