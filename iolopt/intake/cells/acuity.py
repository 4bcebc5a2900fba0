"""Visual acuity in any notation, as a decimal."""

import datetime
import math
import re
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.audience import option
from iolopt.errors import InputError
from iolopt.intake.cells.numbers import UNREADABLE, number
from iolopt.intake.files.sheets import Cells
from iolopt.intake.words import plain, text

BELOW_THE_CHART = (
    r"(cf|fc|hm|lp|pl|nlp|npl|fz|hbw|count\w* fingers?|hand mo\w+|(no )?light perception|指数|手动|光感)\b.*"
)
BEST_LOGMAR = -0.35


def read_acuity(cells: Cells, scale: str | None) -> tuple[Floats, str]:
    """The decimal acuities, and the scale that bare numbers were read in."""
    notation = cells.parsed(_from_notation)
    bare = np.where(np.isnan(notation), cells.parsed(_bare_number), np.nan)
    bare[bare == UNREADABLE] = np.nan
    if np.isnan(bare).all():
        return notation, "Snellen"
    if scale is None and ((bare < 0) & (bare > BEST_LOGMAR)).any():
        scale = "logmar"
    if scale is None:
        raise InputError(
            f"The acuities in '{cells.header}' have no scale, and 0.1 is good as logMAR but poor as a decimal. "
            f"Give {option('acuity_scale', 'decimal')}, logmar or letters."
        )
    logmar = np.clip((85 - bare) / 50 if scale == "letters" else bare, -1, 4)
    return np.where(np.isnan(bare), notation, bare if scale == "decimal" else 10**-logmar), scale


def _from_notation(cell: Any) -> float:
    """A line counts as read whatever letters were missed on it, so 20/25-2 is 0.8."""
    if isinstance(cell, datetime.date):
        # A spreadsheet has made a date of 6/9 or 8/10.
        low, high = sorted((cell.day, cell.month))
        return 6 / (low + high - 6) if 6 in (low, high) else (low + high - 10) / 10 if 10 in (low, high) else math.nan
    if found := re.match(r"(\d+\.?\d*) ?/ ?([1-9]\d*\.?\d*)", text(cell).replace(",", ".")):
        return float(found[1]) / float(found[2])
    return 0.0 if re.fullmatch(BELOW_THE_CHART, plain(cell)) else math.nan


def _bare_number(cell: Any) -> float:
    """Without the 'p' or '-2' of a line that was partly read."""
    return number(re.sub(r"(?<=\d) ?(p+|[+-]+\d?)$", "", cell.strip()) if isinstance(cell, str) else cell)
