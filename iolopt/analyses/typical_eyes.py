"""Typical eyes of each axial length, for showing how certain a prediction is."""

from dataclasses import replace

import numpy as np

from iolopt.analyses.fit import Fit
from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.formulas.formula import Formula
from iolopt.formulas.model import LensModel, Model

NAMED_LENGTHS = {"short": 21.0, "average": 24.0, "long": 27.0}
FOLLOW_LENGTH = ("r1", "r2", "r_back", "acd", "lt", "cct", "wtw", "iol_power")


def typical_model(fit: Fit[Formula], constants: Floats, lengths: Floats) -> Model:
    """Eyes whose other measures follow the group's trend with length, with the lens for emmetropia."""
    columns = {name: _along(fit.eyes, name, lengths) for name in FOLLOW_LENGTH if fit.eyes.has([name]).any()}
    summed = np.full(len(lengths), fit.eyes.sum_of_segments.any())
    eyes = Eyes.of(len(lengths), al=lengths, sum_of_segments=summed, **columns)
    model = fit.formula.model(eyes)
    if isinstance(model, LensModel):
        return fit.formula.model(replace(eyes, iol_power=model.power_for(constants, np.zeros(len(lengths)))))
    return model


def _along(eyes: Eyes, name: str, lengths: Floats) -> Floats:
    known = eyes.has([name])
    values, own_lengths = eyes.measure(name)[known], eyes.al[known]
    centred = own_lengths - own_lengths.mean()
    slope = centred @ values / (centred @ centred + 1e-9)
    return np.clip(values.mean() + slope * (lengths - own_lengths.mean()), values.min(), values.max())
