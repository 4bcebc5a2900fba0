"""Visual acuity in any notation, as a decimal."""

import datetime
import math
import re
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.findings.questions import Question, WhichAcuityScale
from iolopt.intake.cells.numbers import UNREADABLE, number
from iolopt.intake.columns.headers import unit_named
from iolopt.intake.files.sheets import Cells
from iolopt.intake.interview import ask
from iolopt.intake.words import plain, text

BELOW_THE_CHART = (
    r"(cf|fc|hm|lp|pl|nlp|npl|fz|hbw|count\w* fingers?|hand mo\w+|(no )?light perception|指数|手动|光感)\b.*"
)
BEST_LOGMAR = -0.35
SCALES = ("logmar", "decimal", "letters")


def read_acuity(cells: Cells, scale: str | None, scales: Cells | None) -> tuple[Floats, str]:
    """The decimal acuities, and the scale that bare numbers were read in. A column of `scales` comes first."""
    notation = cells.parsed(_from_notation)
    bare = np.where(np.isnan(notation), cells.parsed(_bare_number), np.nan)
    bare[bare == UNREADABLE] = np.nan
    if np.isnan(bare).all():
        return notation, "Snellen"
    own = scales.parsed(_scale_named, object) if scales else np.full(len(bare), "", dtype=object)
    unscaled = bare[(own == "") & ~np.isnan(bare)]
    if scale is None and ((unscaled < 0) & (unscaled > BEST_LOGMAR)).any():
        scale = "logmar"
    if scale is None and len(unscaled):
        ask(_scale_question(cells.header, unscaled))
    own[own == ""] = scale or ""
    logmar = np.clip(np.where(own == "letters", (85 - bare) / 50, bare), -1, 4)
    used = " and ".join(sorted(set(own[~np.isnan(bare)].tolist())))
    return np.where(np.isnan(bare), notation, np.where(own == "decimal", bare, 10**-logmar)), used


def _scale_named(cell: Any) -> str:
    return unit if (unit := unit_named(text(cell))) in SCALES else ""


def _scale_question(header: str, values: Floats) -> Question:
    """Most eyes see well after surgery, and no eye has a decimal acuity of 0."""
    median = float(np.median(values))
    fits = {
        "decimal": 0.6 <= median <= 1.6,
        "logmar": median <= 0.2 and (values == 0).any(),
        "letters": 60 <= median <= 100,
    }
    answers = tuple({"acuity_scale": scale} for scale in sorted(SCALES, key=lambda scale: not fits[scale]))
    sure = any(fits.values())
    return WhichAcuityScale(column=header, median=median, proposal=answers[0] if sure else None, choices=answers[sure:])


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
