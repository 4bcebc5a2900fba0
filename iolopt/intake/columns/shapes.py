"""What a column's values look like, whatever its header says."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import MEASURES
from iolopt.intake import vocabulary
from iolopt.intake.cells import numbers
from iolopt.intake.cells.dates import holds_dates
from iolopt.intake.cells.labels import side_of
from iolopt.intake.cells.numbers import UNREADABLE
from iolopt.intake.columns.headers import PER_MILLIMETRE, Header
from iolopt.intake.columns.known import COLUMNS
from iolopt.intake.files.sheets import Cells
from iolopt.intake.words import is_missing, plain, text

SNELLEN = r"(20|1?\d) ?/ ?\d"
SAMPLED = 60
MOST_SCANNED = 2000
FEWEST_VALUES = 3
LARGEST_RADIUS = 20  # and the smallest K
K_TIMES_RADIUS = 337.5
FACTORS = (0.01, 0.1, 0.001)
IQR_TO_SD = 1 / 1.349
MOST_ENTRIES = 30  # of a column of codes
MOST_SIDE_CODES = 12


def any_number(cell: Any) -> float:
    """The number in a cell of unknown meaning: a refraction, a cylinder, two K values, or a lens with its power."""
    value = numbers.refraction(cell)
    if value != UNREADABLE or not isinstance(cell, str):
        return value
    if re.match(SNELLEN, cell):
        return UNREADABLE
    first, second = numbers.meridians(cell)
    if first != second:
        return (first + second) / 2
    value = numbers.cylinder(cell)
    if value == UNREADABLE:
        value = numbers.lens_and_power(cell)[1]
    return value if math.isfinite(value) else UNREADABLE


def sampled(cells: Cells, parse: Callable[[Any], Any] = any_number) -> Floats:
    """From rows all over the table. An odd step meets every kind of row where eyes or visits take turns."""
    step = len(cells.codes) // SAMPLED // 6 * 6 + 1
    codes = cells.codes[::step].tolist()
    parsed = {code: parse(cells.values[code]) for code in set(codes)}
    return np.array([parsed[code] for code in codes], dtype=float)


def numbers_in(cells: Cells) -> Floats | None:
    """With NaN for what is missing or cannot be read. None for a column of anything else."""
    some = np.array([any_number(cell) for cell in cells.values[:SAMPLED]])
    if np.isfinite(some).sum() < max(np.isinf(some).sum(), 1):
        return None
    values = cells.parsed(any_number)
    return np.where(np.isinf(values), np.nan, values)


def is_usual(values: Floats, name: str) -> bool:
    """Whether a clinic's eyes could have this median and spread."""
    usual, known = COLUMNS[name].usual, values[np.isfinite(values) & ((values != 0) | (name == "seq"))]
    if not usual or len(known) < FEWEST_VALUES:
        return False
    low, median, high = np.sort(known)[[len(known) // 4, len(known) // 2, len(known) * 3 // 4]]
    spread, slack = (high - low) * IQR_TO_SD, 1 + 10 / len(known)
    return bool(
        usual.median[0] <= median <= usual.median[1] and usual.spread[0] / slack**2 <= spread <= usual.spread[1] * slack
    )


def in_steps(values: Floats, step: float) -> bool:
    """Nearly all of them, as they would be written with two decimals."""
    known = values[np.isfinite(values)]
    return bool(len(known) and np.mean(np.abs(known - step * np.round(known / step)) < 0.0076) >= 0.93)


def holds_sides(cells: Cells) -> bool:
    if len(cells.values) > MOST_SIDE_CODES:
        return False
    sides = cells.parsed(lambda cell: side_of(cell) or ("" if is_missing(cell) else "other"), object)
    return {"OD", "OS"} <= set(sides.tolist()) and bool(np.sum(sides == "other") <= 0.1 * np.sum(sides != ""))


def holds_lengths(cells: Cells) -> bool:
    values = sampled(cells)
    return any(is_usual(own, "al") and not in_steps(own, 0.25) for own in (values, values / 100))


def is_lens_model(cell: Any) -> bool:
    words = plain(cell)
    return bool(re.search(vocabulary.LENS_MODEL, words)) and not re.search(vocabulary.BIOMETER, words)


def misfits(cells: Cells, header: Header) -> bool:
    """Whether most values are impossible for what the header says."""

    def mostly_impossible(values: Floats) -> bool:
        given = values[np.isfinite(values) & (values != 0)]
        impossible = np.count_nonzero(~_possible(given, header))
        return bool(impossible >= FEWEST_VALUES and 2 * impossible > max(len(given), np.isfinite(values).sum() / 4))

    return mostly_impossible(sampled(cells)) and mostly_impossible(cells.parsed(any_number))


def factor_that_fits(cells: Cells, header: Header) -> float | None:
    """For whole numbers that were stored without their decimal point."""
    values = cells.parsed(any_number)
    given = values[np.isfinite(values) & (values != 0)]
    measure = COLUMNS[header.name or ""].measure or ""
    for factor in FACTORS if np.all(2 * given % 1 == 0) else ():
        scaled = given * factor
        if measure in ("seq", "target"):
            fits = in_steps(scaled, 0.125) or (measure == "target" and factor == FACTORS[0])
        else:
            fits = any(is_usual(scaled, name) for name in (("r", "k") if measure == "r" else (measure,)))
        if fits and _possible(scaled, header).mean() > 0.9:
            return factor
    return None


def _possible(values: Floats, header: Header) -> Any:
    name = COLUMNS[header.name or ""].measure or ""
    large = values > LARGEST_RADIUS
    if name == "r":
        values = np.where(large, K_TIMES_RADIUS / values, values)
    elif name == "cct":
        values = np.where(large, values / 1000, values)
    else:
        values = values / PER_MILLIMETRE.get(header.unit or "", 1)
    return (values >= MEASURES[name].low) & (values <= MEASURES[name].high)


def holds_codes(cells: Cells) -> bool:
    """Words or small whole numbers, and not a measure, an acuity or a date."""

    def is_code(cell: Any) -> bool:
        value = any_number(cell)
        if math.isfinite(value):
            return value >= 0 and value % 1 == 0
        return is_missing(cell) or not re.match(SNELLEN, text(cell))

    return all(map(is_code, cells.values[:SAMPLED])) and not holds_dates(cells)


def holds_words(cells: Cells) -> bool:
    """Unlike numbers, dates and patients' codes."""
    some = cells.values[:: len(cells.values) // MOST_SCANNED + 1]
    return any(isinstance(cell, str) and re.search(r"(?<!\w)[^\W\d]{2,}(?!\w)", cell) for cell in some)
