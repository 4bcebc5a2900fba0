"""Straight lines through errors."""

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.stats.student import critical_t


def lines(errors: Floats, measures: Floats, counts: Floats | None = None) -> tuple[Floats, Floats]:
    """The least-squares line of the errors (..., eyes) on each of the measures (measures, eyes).

    Gives the line's height at the measure's mean, and its slope. The slope is NaN where the measure does not
    vary. `counts` says how often each eye is used.
    """
    centred = measures - measures.mean(axis=1, keepdims=True)
    design = np.vstack([np.ones(measures.shape[1]), centred, centred**2]).T
    moments = design.sum(axis=0) if counts is None else counts @ design
    weighted = (errors if counts is None else errors * counts) @ design[:, : len(measures) + 1] / moments[..., :1]
    mean, square = np.split(moments[..., 1:] / moments[..., :1], 2, axis=-1)
    variance = square - mean**2
    slope = (weighted[..., 1:] - weighted[..., :1] * mean) / np.where(variance > 1e-12, variance, np.nan)
    return weighted[..., :1] - slope * mean, slope


def line_with_band(errors: Floats, measure: Floats, patient: Ints, at: Floats, level: float) -> tuple[Floats, Floats]:
    """The line's height at these values of the measure, and the half-width of its interval by patient."""
    centred, places = measure - measure.mean(), at - measure.mean()
    (height,), (slope,) = lines(errors, measure[None])
    residuals = errors - height - slope * centred
    influences = np.array(
        [np.bincount(patient, residuals * part) for part in (1 / len(errors), centred / (centred @ centred))]
    )
    patients, design = influences.shape[1], np.array([np.ones_like(places), places]).T
    variances = np.vecdot(design, design @ (influences @ influences.T)) * patients / (patients - 2)
    return height + slope * places, critical_t(level, patients - 2) * np.sqrt(variances)
