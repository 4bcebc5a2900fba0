"""Haigis, with three constants or with a0 alone. Haigis and others, Graefes Arch Clin Exp Ophthalmol 2000;238:765.

Lengths and a0 are in mm, and powers in D; a1 and a2 have no unit.
"""

from dataclasses import replace

from iolopt.eyes import Eyes
from iolopt.formulas.formula import Constant, LensFormula, Position
from iolopt.formulas.optics import Optics, thin_cornea

A0 = Constant("a0", 1.5, -10, 10)
A1 = Constant("a1", 0.4, -1, 1.5)
A2 = Constant("a2", 0.1, -0.4, 0.7)


def optics(eyes: Eyes) -> Optics:
    """The cornea has the index 1.3315."""
    return thin_cornea(eyes.al, 331.5 / eyes.r, eyes.iol_power)


def position(eyes: Eyes) -> Position:
    """a0 + a1 ACD + a2 AL, with ACD from the epithelium."""
    return 0, [1, eyes.acd, eyes.al]


def position_with_standard_slopes(eyes: Eyes) -> Position:
    return A1.start * eyes.acd + A2.start * eyes.al, [1]


HAIGIS = LensFormula(
    name="haigis",
    title="Haigis",
    constants=(A0, A1, A2),
    needs=("al", "r", "acd"),
    shift="a0",
    optics=optics,
    position=position,
)

HAIGIS_A0 = replace(
    HAIGIS,
    name="haigis-a0",
    title="Haigis (a1 = 0.4, a2 = 0.1)",
    constants=(A0,),
    position=position_with_standard_slopes,
)
