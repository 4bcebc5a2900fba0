"""How well the optics explain a column as the refraction after surgery: the measure behind the reader's proposals."""

from collections.abc import Sequence

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.eyes import EQUIPMENT, Eyes
from iolopt.formulas.srkt import SRKT

MAD_TO_SD = 1.4826
FEWEST_JUDGED = 15
FURTHEST = 3  # robust SDs; an error counts for no more
NARROWEST = 1.0  # D
# The natural logarithm of how much more likely one reading must be than the next, to be proposed.
CLEAR = float(np.log(20))


class Yardstick:
    """SRK/T, allowing for each group's constant and for trends in the biometry, which are the formula's own."""

    def __init__(self, al: Floats, r: Floats, power: Floats, anatomy: Sequence[Floats], group: Ints) -> None:
        with np.errstate(all="ignore"):
            model = SRKT.model(Eyes.of(len(al), al=al, r1=r, r2=r, iol_power=power))
            self.predicted: Floats = model.predict(SRKT.start)
        self.group = group
        self.trends = np.array([_standard(values) for values in (al, r, _standard(al) ** 2, *anatomy)])

    @classmethod
    def of(cls, eyes: Eyes, apart: Sequence[str] = EQUIPMENT, also: Sequence[Floats] = ()) -> "Yardstick":
        return cls(eyes.al, eyes.r, eyes.iol_power, [eyes.acd, *also], eyes.label_codes(apart))

    def errors(self, outcome: Floats, trends: bool = True) -> Floats:
        """NaN where the eye lacks a value."""
        errors = outcome - self.predicted
        known = np.isfinite(errors)
        terms = self.trends[:, known] if trends else self.trends[:0, known]
        left = np.full(len(errors), np.nan)
        if known.any():
            left[known] = _residuals(errors[known], terms, self.group[known])
        return left

    def scatter(self, outcome: Floats, trends: bool = True) -> float:
        """The rms of the errors, in which gross ones count for little. Infinite for too few eyes."""
        errors = self.errors(outcome, trends)
        known = ~np.isnan(errors)
        degrees = known.sum() - np.count_nonzero(np.bincount(self.group[known])) - trends * len(self.trends)
        if known.sum() < FEWEST_JUDGED or degrees < FEWEST_JUDGED / 2:
            return np.inf
        return float(np.sqrt(np.sum(np.minimum(np.abs(errors[known]), _limit(errors[known])) ** 2) / degrees))

    def count(self, outcome: Floats) -> int:
        return int(np.isfinite(outcome - self.predicted).sum())


def log_odds(better: float, worse: float, eyes: int) -> float:
    """For the reading with the first scatter, against the other."""
    return eyes * float(np.log(worse / better)) if 0 < better < np.inf and 0 < worse < np.inf else 0.0


def _standard(values: Floats) -> Floats:
    """About the median. A missing value is a typical one, and a slip cannot lever the fit."""
    known = np.isfinite(values)
    if not known.any():
        return np.zeros(len(values))
    centred = np.where(known, values - np.median(values[known]), 0)
    return np.clip(centred / (np.abs(centred[known]).mean() or 1), -10, 10)


def _limit(errors: Floats) -> float:
    return max(FURTHEST * MAD_TO_SD * float(np.median(np.abs(errors))), NARROWEST)


def _residuals(errors: Floats, terms: Floats, group: Ints) -> Floats:
    """Least squares with Huber's weights."""
    columns, left = np.vstack([errors, terms]), errors - np.median(errors)
    for _ in range(3):
        weights = 1 / np.maximum(np.abs(left) / _limit(left) * 2, 1)
        sizes = np.maximum(np.bincount(group, weights), 1e-12)
        centred = np.array([column - (np.bincount(group, column * weights) / sizes)[group] for column in columns])
        weighted = centred[1:] * weights
        slopes = np.linalg.solve(weighted @ centred[1:].T + 1e-6 * np.eye(len(terms)), weighted @ centred[0])
        left = centred[0] - slopes @ centred[1:]
    return left
