"""SRK/T. Retzlaff, Sanders and Kraff, J Cataract Refract Surg 1990;16:333.

Lengths are in mm and powers in D; A has no unit. The corrected length has 1.716, and the height has no cap.
"""

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.findings.calibration import DisputedHeight
from iolopt.formulas.formula import Constant, LensFormula, Position
from iolopt.formulas.optics import Optics, thin_cornea

# The lens's own chamber depth is MM_PER_A_CONSTANT × A − DEPTH_INTERCEPT.
MM_PER_A_CONSTANT, DEPTH_INTERCEPT = 0.62467, 68.747
AVERAGE_HEIGHT = 3.336  # mm of that depth that an average cornea's dome accounts for
DISPUTED_HEIGHT = 5.5  # mm


def corneal_height(eyes: Eyes) -> Floats:
    """From the iris plane to the cornea's apex, in mm, for a corneal width that is estimated from AL and K."""
    corrected_length = np.where(eyes.al <= 24.2, eyes.al, -3.446 + 1.716 * eyes.al - 0.0237 * eyes.al**2)
    width = -5.41 + 0.58412 * corrected_length + 0.098 * eyes.k
    return eyes.r - np.sqrt(np.maximum(0, eyes.r**2 - width**2 / 4))


def optics(eyes: Eyes) -> Optics:
    """The length takes in the retina's thickness, and the cornea has the index 1.333."""
    return thin_cornea(eyes.al + 0.65696 - 0.02029 * eyes.al, 333 / eyes.r, eyes.iol_power)


def position(eyes: Eyes) -> Position:
    return position_for_height(corneal_height(eyes))


def position_for_height(height: Floats) -> Position:
    return height - DEPTH_INTERCEPT - AVERAGE_HEIGHT, [MM_PER_A_CONSTANT]


def caveat(eyes: Eyes) -> DisputedHeight | None:
    disputed = int(np.count_nonzero(corneal_height(eyes) > DISPUTED_HEIGHT))
    return DisputedHeight(limit=DISPUTED_HEIGHT, disputed=disputed, eyes=len(eyes)) if disputed else None


SRKT = LensFormula(
    name="srkt",
    title="SRK/T",
    constants=(Constant("A", 119.0, 100, 135, decimals=2),),
    shift="A",
    optics=optics,
    position=position,
    caveat=caveat,
)
