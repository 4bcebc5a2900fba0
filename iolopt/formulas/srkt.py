"""SRK/T: Retzlaff, Sanders and Kraff (1990), with 1.716 in the corrected length and no cap on the height."""

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.formulas.formula import Constant, LensFormula, Position
from iolopt.formulas.optics import Optics, thin_cornea

MM_PER_A_CONSTANT = 0.62467
DISPUTED_HEIGHT = 5.5


def corneal_height(eyes: Eyes) -> Floats:
    corrected_length = np.where(eyes.al <= 24.2, eyes.al, -3.446 + 1.716 * eyes.al - 0.0237 * eyes.al**2)
    width = -5.41 + 0.58412 * corrected_length + 0.098 * eyes.k
    return eyes.r - np.sqrt(np.maximum(0, eyes.r**2 - width**2 / 4))


def optics(eyes: Eyes) -> Optics:
    return thin_cornea(eyes.al + 0.65696 - 0.02029 * eyes.al, 333 / eyes.r, eyes.iol_power)


def position(eyes: Eyes) -> Position:
    return corneal_height(eyes) - 68.747 - 3.336, [MM_PER_A_CONSTANT]


def caveat(eyes: Eyes) -> str | None:
    if disputed := np.count_nonzero(corneal_height(eyes) > DISPUTED_HEIGHT):
        return (
            f"The corneal height passes {DISPUTED_HEIGHT} mm in {disputed} of {len(eyes)} eyes (long and "
            "steep). Calculators disagree on such eyes; the height is not capped here."
        )
    return None


SRKT = LensFormula(
    name="srkt",
    title="SRK/T",
    constants=(Constant("A", 119.0, 100, 135, decimals=2),),
    shift="A",
    optics=optics,
    position=position,
    caveat=caveat,
)
