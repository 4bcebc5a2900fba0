"""Holladay 1: Holladay and others (1988)."""

import numpy as np

from iolopt.eyes import Eyes
from iolopt.formulas.formula import Constant, LensFormula, Position
from iolopt.formulas.optics import Optics, thin_cornea


def optics(eyes: Eyes) -> Optics:
    return thin_cornea(eyes.al + 0.2, 1000 / 3 / eyes.r, eyes.iol_power)


def position(eyes: Eyes) -> Position:
    radius = np.maximum(eyes.r, 7)
    chamber_width = np.minimum(12.5 * eyes.al / 23.45, 13.5)
    return 0.56 + radius - np.sqrt(radius**2 - chamber_width**2 / 4), [1]


HOLLADAY_1 = LensFormula(
    name="holladay1",
    title="Holladay 1",
    constants=(Constant("SF", 1.79, -8, 10, decimals=2),),
    shift="SF",
    optics=optics,
    position=position,
)
