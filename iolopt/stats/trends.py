"""Straight lines through errors."""

import numpy as np

from iolopt.arrays import Floats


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
