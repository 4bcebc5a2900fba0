"""Straight lines through errors."""

from typing import Any

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.stats.student import critical_t


class Lines:
    """Least-squares lines of errors on each of some measures, of shape (measures, eyes).

    The work is split in two, so that many resamples can each be reduced to a few sums before any line is drawn.
    """

    def __init__(self, measures: Floats, dtype: Any = float) -> None:
        centred = measures - measures.mean(axis=1, keepdims=True)
        self.powers = np.vstack([np.ones(measures.shape[1]), centred, centred**2]).astype(dtype)
        self.linear = self.powers[: len(measures) + 1]

    def sums(self, errors: Floats) -> Floats:
        """For errors that have been multiplied by how often each eye is used."""
        return errors @ self.linear.T

    def from_sums(self, sums: Floats, counts: Floats | None = None) -> tuple[Floats, Floats]:
        """Each line's height at its measure's mean, and its slope, which is NaN where the measure does not vary."""
        moments = self.powers.sum(axis=1) if counts is None else counts @ self.powers.T
        mean, square = np.split(moments[..., 1:] / moments[..., :1], 2, axis=-1)
        weighted, variance = sums / moments[..., :1], square - mean**2
        slope = (weighted[..., 1:] - weighted[..., :1] * mean) / np.where(
            variance > 1e-4 * square + 1e-12, variance, np.nan
        )
        return weighted[..., :1] - slope * mean, slope

    def through(self, errors: Floats) -> tuple[Floats, Floats]:
        return self.from_sums(self.sums(errors))


def line_with_band(errors: Floats, measure: Floats, patient: Ints, at: Floats, level: float) -> tuple[Floats, Floats]:
    """The line's height at these values of the measure, and the half-width of its interval by patient."""
    centred, places = measure - measure.mean(), at - measure.mean()
    (height,), (slope,) = Lines(measure[None]).through(errors)
    residuals = errors - height - slope * centred
    levers = (1 / len(errors), centred / (centred @ centred))
    influences = np.array([np.bincount(patient, residuals * lever) for lever in levers])
    patients, design = influences.shape[1], np.array([np.ones_like(places), places]).T
    variances = np.vecdot(design, design @ (influences @ influences.T)) * patients / (patients - 2)
    return height + slope * places, critical_t(level, patients - 2) * np.sqrt(variances)
