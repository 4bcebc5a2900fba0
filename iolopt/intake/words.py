"""A cell or a header as text that can be compared."""

import datetime
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Any

from iolopt.intake.vocabulary import MISSING_WORDS

INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\ufeff\xad\x00\x1a"))
UNACCENTED = {**dict.fromkeys(range(0x300, 0x370)), ord("œ"): "oe"}
WORD = re.compile(r"[^\W_]+")


def text(cell: Any) -> str:
    """As the sheet shows it, so a workbook's 7.0 is 7."""
    if isinstance(cell, str):
        shown = " ".join((cell if cell.isprintable() else cell.translate(INVISIBLE)).split())
        # Exports protect text from Excel as '007 or ="007".
        return shown.lstrip("=").strip("\"'") if shown.startswith(("'", '="')) else shown
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)


def plain(cell: Any) -> str:
    """In lower case, without accents, and with a single space for any punctuation."""
    return " ".join(WORD.findall(_folded(text(cell))))


def word_key(cell: Any) -> str:
    return "".join(WORD.findall(_folded(text(cell))))


@cache
def keys_of(spellings: str) -> tuple[str, ...]:
    """The keys of a comma-separated list."""
    return tuple("".join(WORD.findall(spelling)) for spelling in _folded(spellings).split(",") if spelling)


def by_key(table: Mapping[str, str]) -> dict[str, str]:
    """From each spelling's key to its entry in the table."""
    return {key: name for name, spellings in table.items() for key in keys_of(spellings)}


def is_missing(cell: Any) -> bool:
    """Empty, only punctuation, or a word for no value."""
    key = word_key(cell)
    return not key or key in keys_of(MISSING_WORDS)


def _folded(shown: str) -> str:
    folded = shown.casefold()
    if folded.isascii():
        return folded
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", folded).translate(UNACCENTED))
