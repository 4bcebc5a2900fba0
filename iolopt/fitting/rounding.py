"""Constants as a biometer takes them."""

import numpy as np

from iolopt.arrays import Floats
from iolopt.fitting.problem import Problem
from iolopt.formulas.formula import Formula


def round_constants(formula: Formula, problem: Problem, constants: Floats) -> Floats:
    """Round the others first, and let the constant that shifts every lens make up for them.

    Rounding Haigis's three one by one would move the predictions by up to 0.03 D.
    """
    rounded = _each_rounded(formula, constants)
    if formula.shift is None or len(constants) == 1:
        return rounded
    shift = formula.constant_names.index(formula.shift)
    slopes = problem.model.jacobian(constants)
    lost = (constants - rounded) @ slopes
    rounded[shift] += slopes[shift] @ lost / (slopes[shift] @ slopes[shift])
    return _each_rounded(formula, np.clip(rounded, problem.lower, problem.upper))


def _each_rounded(formula: Formula, constants: Floats) -> Floats:
    pairs = zip(constants.tolist(), formula.constants, strict=True)
    return np.array([round(value, constant.decimals) + 0.0 for value, constant in pairs])
