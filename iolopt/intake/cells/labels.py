"""Text that tells eyes apart: patient, side, sex, lens and the like."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from iolopt.arrays import Floats, Ints, Objects, factorise
from iolopt.intake.columns.headers import side_named
from iolopt.intake.files.sheets import Cells
from iolopt.intake.records.store import SIDES
from iolopt.intake.vocabulary import SEXES
from iolopt.intake.words import by_key, is_missing, text, word_key
from iolopt.names import listed_name, name_key
from iolopt.settings import Settings

NO_ID = {"", "-", "--", "---", "-----", "?", "0", "n/a", "#n/a", "na", "nan", "null", "none", "unknown"}
# Letters that mean a side in a cell, though not in a header.
SIDE_LETTERS = dict.fromkeys("dphп우", "OD") | dict.fromkeys("gseivл좌", "OS")


def patient_id(cell: Any) -> str:
    """Text, so 007 is not 7. One that Excel has rounded to 1.23457E+11 could be many patients, and is blank."""
    shown = (cell if type(cell) is str and cell.isalnum() else text(cell)).casefold()
    return "" if shown in NO_ID or ("e+" in shown and re.fullmatch(r"\d[.,]?\d*e\+\d+", shown)) else shown


def number_patients(ids: Sequence[list[str]]) -> list[Ints]:
    """For each table's distinct IDs, a code that is the same in every table, or -1 for a blank.

    Excel drops leading zeros, so across tables 007 is 7, unless one table has both.
    """
    if len(ids) > 1:
        stems = [[name.removesuffix(".0").lstrip("0") for name in own] for own in ids]
        clashing: set[str] = set()
        for own, own_stems in zip(ids, stems, strict=True):
            counts = Counter(dict(zip(own, own_stems, strict=True)).values())
            clashing.update(stem for stem, count in counts.items() if count > 1)
        keys = []
        for table, (own, own_stems) in enumerate(zip(ids, stems, strict=True)):
            # In a table that has lost its zeros, 7 could be either patient.
            suffix = "" if any(name.startswith("0") for name in own) else f" in table {table}"
            pairs = zip(own, own_stems, strict=True)
            keys.append([name + suffix if stem and stem in clashing else stem for name, stem in pairs])
        ids = keys
    elif ids and "" not in (distinct := set(ids[0])) and len(distinct) == len(ids[0]):
        return [np.arange(len(distinct))]
    codes = factorise(["", *(name for own in ids for name in own)])[0][1:] - 1
    return np.split(codes, np.cumsum([len(own) for own in ids])[:-1])


def side_of(cell: Any) -> str | None:
    return side_named(text(cell)) or SIDE_LETTERS.get(word_key(cell))


def read_sides(cells: Cells) -> Ints:
    return cells.parsed(lambda cell: SIDES.index(side) if (side := side_of(cell)) else -1, np.intp)


def unknown_side(cell: Any) -> str:
    """How to name a code that is no side. Anything longer than a code could be a patient's name or number."""
    if side_of(cell) or not text(cell):
        return ""
    return (
        f"the eye code '{text(cell)}'"
        if re.fullmatch(r"\d|[a-z]{1,3}|b(oth|ilat|eid).*|unknown|双眼?", word_key(cell))
        else "an eye code"
    )


def read_female(cells: Cells) -> Floats:
    sexes = by_key(SEXES)
    keys = set(map(word_key, cells.values))
    if "h" in keys:  # homme or hombre; and beside it, M is mujer
        sexes |= {"h": "M", "m": "M" if "f" in keys else "F"}
    return cells.parsed(lambda cell: {"F": 1, "M": 0}.get(sexes.get(word_key(cell), ""), np.nan))


def read_label(cells: Cells) -> Objects:
    return cells.parsed(lambda cell: "" if is_missing(cell) else text(cell), object)


def aliases_of(name: str, settings: Settings) -> Mapping[str, Sequence[str]]:
    if name == "lens":
        return {lens: own.aliases for lens, own in settings.lenses.items()}
    return {biometer: own.aliases for biometer, own in settings.biometers.items()} if name == "biometer" else {}


def one_spelling(labels: Objects, aliases: Mapping[str, Sequence[str]]) -> Objects:
    """Each name as the configuration lists it, or else in its most frequent spelling."""
    codes, written = factorise(labels.tolist())
    spellings = [spelling.rstrip(".,;") for spelling in written]
    chosen: dict[str, str] = {}
    for code in np.argsort(-np.bincount(codes), kind="stable").tolist():
        chosen.setdefault(
            name_key(spellings[code]),
            listed_name(written[code], aliases) or listed_name(spellings[code], aliases) or written[code],
        )
    return np.array([chosen[name_key(spelling)] for spelling in spellings], dtype=object)[codes]
