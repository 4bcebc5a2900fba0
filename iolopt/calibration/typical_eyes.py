"""Typical eyes of each axial length, for showing how certain a prediction is."""

from dataclasses import replace
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import Fit
from iolopt.eyes import Eyes
from iolopt.formulas.formula import Formula
from iolopt.formulas.model import LensModel, Model

NAMED_LENGTHS = {"short": 21.0, "average": 24.0, "long": 27.0}
MOST_EYES = 20_000  # enough to tell what is typical
FOLLOW_LENGTH = ("r1", "r2", "r_back", "acd", "lt", "cct", "wtw", "iol_power")


def typical_model(fit: Fit[Formula], constants: Floats, lengths: Floats) -> Model:
    """Eyes whose other measures follow the group's trend with length, with the lens for emmetropia."""
    columns: dict[str, Any] = _along(fit.eyes, lengths)
    summed = np.full(len(lengths), fit.eyes.sum_of_segments.any())
    emmetropic = dict.fromkeys(fit.eyes.predictions, np.zeros(len(lengths)))
    # What has no trend, such as a user's own column, is as in the eye of the nearest length.
    nearest = fit.eyes.take(np.array([np.abs(fit.eyes.al - length).argmin() for length in lengths]))
    eyes = replace(nearest, al=lengths, sum_of_segments=summed, predictions=emmetropic, **columns)
    model = fit.formula.model(eyes)
    if isinstance(model, LensModel):
        return fit.formula.model(replace(eyes, iol_power=model.power_for(constants, np.zeros(len(lengths)))))
    return model


def prediction_margins(fit: Fit[Formula], level: float) -> dict[str, float] | None:
    """± dioptres that the fitted constants leave on a short, an average and a long eye's predicted refraction."""
    if fit.solution is None or fit.uncertainty is None:
        return None
    constants = fit.solution.constants
    slopes = typical_model(fit, constants, np.array([*NAMED_LENGTHS.values()])).jacobian(constants)
    return dict(zip(NAMED_LENGTHS, fit.uncertainty.half_widths(level, slopes).tolist(), strict=True))


def _along(eyes: Eyes, lengths: Floats) -> dict[str, Floats]:
    """Each measure's line against length, within the values seen. An eye that lacks it counts as average."""
    step = 1 + len(eyes) // MOST_EYES
    values, own_lengths = np.array([eyes.measure(name)[::step] for name in FOLLOW_LENGTH]), eyes.al[::step]
    known, centred = ~np.isnan(values), own_lengths - own_lengths.mean()
    means = np.where(known, values, 0).sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    slopes = np.where(known, values - means, 0) @ centred / (centred @ centred + 1e-9)
    limits = (extreme.reduce(values, axis=1, keepdims=True) for extreme in (np.fmin, np.fmax))
    return dict(
        zip(FOLLOW_LENGTH, np.clip(means + np.outer(slopes, lengths - own_lengths.mean()), *limits), strict=True)
    )
