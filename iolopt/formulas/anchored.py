"""Another calculator's predictions as a formula whose one constant is a shift of the lens, in mm."""

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.formulas.formula import Constant, LensFormula
from iolopt.formulas.holladay1 import HOLLADAY_1
from iolopt.formulas.optics import Optics

# The back-calculated position is wild for weak lenses, so it may stray only this far from the typical one.
MOST_DEVIATION = 1.0


def anchored_formula(header: str) -> LensFormula:
    """A thin-lens eye that gives the column's prediction exactly, while the shift is zero."""

    def optics(eyes: Eyes) -> Optics:
        thin_lens = HOLLADAY_1.optics(eyes)
        return thin_lens.offset_by(eyes.predictions[header] - thin_lens.refraction(position(eyes)))

    def position(eyes: Eyes) -> Floats:
        model = HOLLADAY_1.model(eyes)
        typical = model.position(HOLLADAY_1.start)
        deviation = np.nan_to_num(model.optics.position_for(eyes.predictions[header]) - typical)
        return typical + np.clip(deviation, -MOST_DEVIATION, MOST_DEVIATION)

    return LensFormula(
        name=header,
        title=header,
        constants=(Constant("shift", 0, -4, 4),),
        optics=optics,
        position=lambda eyes: (position(eyes), [1]),
    )
