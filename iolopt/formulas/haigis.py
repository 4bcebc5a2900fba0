"""Haigis: Haigis and others (2000), with three constants or with a0 alone."""

from dataclasses import replace

from iolopt.eyes import Eyes
from iolopt.formulas.formula import Constant, LensFormula, Position
from iolopt.formulas.optics import Optics, thin_cornea

A0 = Constant("a0", 1.5, -10, 10)
A1 = Constant("a1", 0.4, -1, 1.5)
A2 = Constant("a2", 0.1, -0.4, 0.7)


def optics(eyes: Eyes) -> Optics:
    return thin_cornea(eyes.al, 331.5 / eyes.r, eyes.iol_power)


def position(eyes: Eyes) -> Position:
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
