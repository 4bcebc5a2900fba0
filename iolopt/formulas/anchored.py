"""Another calculator's predictions as a formula whose one constant is a shift of the lens, in mm."""

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.formulas.formula import Constant, LensFormula
from iolopt.formulas.optics import Optics, thin_cornea

# The back-calculated position is wild for weak lenses, so it may stray only this far from the typical one.
MOST_DEVIATION = 1.0


def anchored_formula(header: str) -> LensFormula:
    """A thin-lens eye that gives the column's prediction exactly, while the shift is zero."""

    def optics(eyes: Eyes) -> Optics:
        eye = _middling_eye(eyes)
        return eye.offset_by(eyes.predictions[header] - eye.refraction(position(eyes)))

    def position(eyes: Eyes) -> Floats:
        typical = np.clip(5.4 + 0.25 * (eyes.al - 24), 4, 7)
        deviation = np.nan_to_num(_middling_eye(eyes).position_for(eyes.predictions[header]) - typical)
        return typical + np.clip(deviation, -MOST_DEVIATION, MOST_DEVIATION)

    return LensFormula(
        name=header,
        title=header,
        constants=(Constant("shift", 0, -4, 4),),
        optics=optics,
        position=lambda eyes: (position(eyes), [1]),
    )


def _middling_eye(eyes: Eyes) -> Optics:
    """Between the classic formulas' optics and a thick cornea's, whose sensitivities to position differ by 5 %."""
    return thin_cornea(eyes.al, 332.5 / eyes.r, eyes.iol_power)
