"""The Cooke-modified axial length, in mm. Cooke and Cooke, J Cataract Refract Surg 2019;45:351."""

from dataclasses import replace

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.formulas.formula import LensFormula


def cooke_length(eyes: Eyes) -> Floats:
    """It stands for a sum of segments, so a length that is one already stays as it is."""
    return np.where(eyes.sum_of_segments, eyes.al, 1.23853 + 0.95855 * eyes.al - 0.05467 * eyes.lt)


def with_cooke_length(formula: LensFormula) -> LensFormula:
    return replace(
        formula,
        name=f"{formula.name}-cooke",
        title=f"{formula.title} (Cooke's length)",
        needs=(*formula.needs, "lt"),
        sums_segments=True,
        optics=lambda eyes: formula.optics(replace(eyes, al=cooke_length(eyes))),
        position=lambda eyes: formula.position(replace(eyes, al=cooke_length(eyes))),
    )
