"""Entries and remarks that mark an eye or an operation as one that no constant should rest on."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from iolopt.arrays import Bools, Objects
from iolopt.intake import vocabulary
from iolopt.intake.cells.numbers import number
from iolopt.intake.files.sheets import Cells
from iolopt.intake.vocabulary import COMBINED, CONDITIONS, DENIAL, HYPOTHETICAL, NEGATION
from iolopt.intake.words import is_missing, keys_of, plain, text, word_key
from iolopt.settings import Settings

CLAUSE_BREAK = r"[,;\n，；。、()]|\bbut\b| [-–—] (?!(?:[Nn]o|[Nn]one|[Nn]il|N)\s*$)"
SLASH_IN_A_LIST = r"(?<=\w\w) ?/ ?(?=\w\w)"  # unlike that of s/p and h/o
TICKS = ("+", "✓", "✔", "√", "×", "*", "☑")
MOST_CODES = 5  # a column with more numbers than this is no list of codes


class Remark(NamedTuple):
    condition: str = ""  # that it marks
    telling: bool = False  # it speaks of a condition, if only to deny it
    understood: bool = True


def read_marks(name: str, cells: Cells, condition: str, settings: Settings) -> Objects:
    """Each row's reason to be left out, or "". It never quotes the cell, which could hold anything."""
    if name == "unsuitable":
        reason = f"'{cells.header}' marks {condition or 'it as unsuitable'}"
        return np.where(marks_any_entry(cells, settings), reason, "").astype(object)
    read = remark_reader(name, settings)
    return cells.parsed(
        lambda cell: f"'{cells.header}' marks {found}" if (found := read(cell).condition) else "", object
    )


def marks_any_entry(cells: Cells, settings: Settings) -> Bools:
    harmless, read = set(map(word_key, settings.harmless_words)), remark_reader("history", settings)
    return cells.parsed(
        lambda cell: word_key(cell) not in harmless and (not says_no(cell) or bool(read(cell).condition)), bool
    )


def remark_reader(name: str, settings: Settings) -> Callable[[Any], Remark]:
    # Elsewhere than among the procedures, another operation could be long past.
    combined = COMBINED if name == "procedures" else rf"\bcombined|pha[ck]o ?(vit|trab)|pha[ck]o\b.*({COMBINED})"
    conditions = CONDITIONS | {"a combined operation": combined}
    if listed := _any_of(settings.unsuitable_words):
        conditions["it as unsuitable"] = listed
    any_condition = re.compile("|".join(conditions.values()))
    routine = re.compile("|".join(filter(None, [_any_of(settings.harmless_words), rf"\b({vocabulary.ROUTINE})\b"])))

    def read(cell: Any) -> Remark:
        words = plain(cell)
        if not any_condition.search(words):
            return Remark(understood=not routine.sub("", words).strip() or says_no(cell))
        for clause in map(plain, re.split(rf"{CLAUSE_BREAK}|\.", re.sub(SLASH_IN_A_LIST, " or ", str(cell)))):
            if not re.search(f"{DENIAL}|{HYPOTHETICAL}", clause):
                for found, pattern in conditions.items():
                    if not all(_denies(clause[: named.start()]) for named in re.finditer(pattern, clause)):
                        return Remark(found, telling=True)
        return Remark(telling=True)

    return read


def _denies(before: str) -> bool:
    """Whether the words before a condition deny it. In doubt they do not, since leaving an eye out does no harm."""
    *negated, since = re.sub(NEGATION, "\n", before).split("\n")
    # The last may be the start of the condition's own word.
    *between, _ = re.split(vocabulary.ALTERNATIVE, since)[-1].split(" ")
    return bool(negated) and not re.sub(rf"\b({vocabulary.STILL_DENIED})\b", "", " ".join(between)).strip()


def holds_measurements(cells: Cells) -> bool:
    """Whether a header such as 'Sulcus diameter' or 'Ultrasound time' stands over numbers, and marks nothing."""
    values = np.array([number(cell) for cell in cells.values[:200]])
    return int(np.count_nonzero(np.isfinite(values) & (values != 0))) > MOST_CODES


def is_yes_or_no(cells: Cells) -> bool:
    return any(map(says_yes, cells.values[:20])) and all(says_yes(cell) or says_no(cell) for cell in cells.values)


def says_yes(cell: Any) -> bool:
    return text(cell) in TICKS or word_key(cell) in keys_of(vocabulary.YES_WORDS)


def says_no(cell: Any) -> bool:
    if text(cell) in TICKS:
        return False
    if is_missing(cell) or word_key(cell) in keys_of(vocabulary.NO_WORDS):
        return True
    return all(re.match(rf"{NEGATION}|none\b|$", plain(part)) for part in re.split(CLAUSE_BREAK, text(cell)))


def _any_of(words: Iterable[str]) -> str:
    """Scripts without spaces have no edges to their words."""
    return "|".join(rf"\b{word}\b" if word.isascii() else word for word in map(plain, words) if word)
