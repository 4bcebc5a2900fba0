"""Cells that do not say all of their value: ditto marks, and numbers without their sign or decimal point."""

import math
from typing import Any

import numpy as np

from iolopt.errors import InputError
from iolopt.intake.cells.numbers import SIGNS, number
from iolopt.intake.files.sheets import Cells, Sheet, find_column
from iolopt.intake.vocabulary import DITTO
from iolopt.intake.words import text
from iolopt.settings import Settings


def written_out(sheet: Sheet, settings: Settings) -> Sheet:
    sheet = sheet._replace(columns=list(map(_without_dittos, sheet.columns)))
    changed: dict[str, Cells] = {}
    for header, factor in settings.scale.items():
        if cells := find_column(sheet, header):
            changed[cells.header] = cells._replace(values=[_scaled(cell, factor) for cell in cells.values])
    for header, sign in settings.sign.items():
        if cells := find_column(sheet, header):
            changed[cells.header] = _signed(changed.get(cells.header, cells), sign, sheet)
    return sheet._replace(columns=[changed.get(cells.header, cells) for cells in sheet.columns])


def sign_in(cell: Any) -> str:
    return text(cell).translate(SIGNS)


def _without_dittos(cells: Cells) -> Cells:
    if DITTO.isdisjoint(cells.values):
        return cells
    rows = np.arange(len(cells.codes))
    above = np.maximum.accumulate(np.where(cells.parsed(DITTO.__contains__, bool), 0, rows))
    return cells.take(above)


def _scaled(cell: Any, factor: float) -> Any:
    return round(value * factor, 9) if math.isfinite(value := number(cell)) else cell


def _signed(cells: Cells, sign: str, sheet: Sheet) -> Cells:
    if sign in ("minus", "plus"):
        minus = np.full(len(cells.codes), sign == "minus")
    elif signs := find_column(sheet, sign):
        minus = signs.parsed(lambda cell: sign_in(cell) == "-", bool)
    else:
        raise InputError(f"The sign of '{cells.header}' must be minus, plus or a header of {sheet.source}.")
    negated = [f"-{shown}" if shown[:1] and shown[0] in "0123456789.," else shown for shown in map(text, cells.values)]
    both = Cells(cells.header, [*cells.values, *negated], cells.codes + minus * len(negated))
    return both.take(np.arange(len(minus)))
