"""Columns that mark an eye or an operation as one that no constant should rest on."""

import re
from typing import Any

import numpy as np

from iolopt.arrays import Objects
from iolopt.intake.cells.numbers import number
from iolopt.intake.files.sheets import Cells
from iolopt.intake.vocabulary import COMBINED, CONDITIONS, HYPOTHETICAL, NEGATION, NO_WORDS
from iolopt.intake.words import is_missing, keys_of, plain, text, word_key

MARKING = ("unsuitable", "procedures", "history")
CLAUSE_BREAK = r"[,;\n，；。()]|\bbut\b| [-–—] (?!(?:[Nn]o|[Nn]one|[Nn]il|N)\s*$)"
MOST_CODES = 5  # a column with more numbers than this is no list of codes


def read_marks(name: str, cells: Cells, condition: str) -> Objects:
    """Each row's reason to be left out, or "". It never quotes the cell, which could hold anything."""
    if name == "unsuitable":
        reason = f"'{cells.header}' marks {condition or 'it as unsuitable'}"
        return cells.parsed(lambda cell: "" if _says_no(cell) else reason, object)
    # Elsewhere than among the procedures, another operation could be long past.
    combined = COMBINED if name == "procedures" else rf"\bcombined|pha[ck]o\b.*({COMBINED})"
    conditions = CONDITIONS | {"a combined operation": combined}
    any_condition = re.compile("|".join(conditions.values()))

    def reason_in(cell: Any) -> str:
        if not isinstance(cell, str) or not any_condition.search(plain(cell)):
            return ""
        for clause in map(plain, re.split(rf"{CLAUSE_BREAK}|\.", cell)):
            affirmed = re.split(NEGATION, clause)[0]
            if not re.search(rf"\b(n|no|none|nil|negative|nein|keine|excluded|ruled out)$|{HYPOTHETICAL}", clause):
                for found, pattern in conditions.items():
                    if re.search(pattern, affirmed):
                        return f"'{cells.header}' marks {found}"
        return ""

    return cells.parsed(reason_in, object)


def holds_measurements(cells: Cells) -> bool:
    """Whether a header such as 'Sulcus diameter' or 'Ultrasound time' stands over numbers, and marks nothing."""
    values = np.array([number(cell) for cell in cells.values[:200]])
    return int(np.count_nonzero(np.isfinite(values) & (values != 0))) > MOST_CODES


def _says_no(cell: Any) -> bool:
    if text(cell) in ("+", "✓", "✔", "√", "×", "*", "☑"):
        return False
    if is_missing(cell) or word_key(cell) in keys_of(NO_WORDS):
        return True
    return all(re.match(rf"{NEGATION}|none\b|$", plain(part)) for part in re.split(CLAUSE_BREAK, text(cell)))
