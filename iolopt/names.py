"""When two spellings name the same lens, biometer or surgeon, and how rows are named."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from iolopt.errors import InputError

ROWS_NAMED = 5


def name_key(name: str) -> str:
    """Equal for names that differ only in case, width, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-‐-―]+", "", unicodedata.normalize("NFKC", name)).casefold()


def listed_name(name: str, aliases: Mapping[str, Sequence[str]]) -> str | None:
    """The name that this spelling is listed under. A * in an alias stands for any text, and an exact one wins."""
    key = name_key(name)
    spellings = [(name_key(alias), listed) for listed, own in aliases.items() for alias in (listed, *own)]
    exact = {listed for alias, listed in spellings if alias == key}
    matches = exact or {
        listed for alias, listed in spellings if key and "*" in alias and fnmatchcase(key, alias.replace("[", "[[]"))
    }
    if len(matches) > 1:
        raise InputError(f"'{name}' fits the aliases of {' and '.join(sorted(matches))}. Make it fit only one.")
    return matches.pop() if matches else None


def named_rows(rows: Sequence[int]) -> str:
    more = f" and {len(rows) - ROWS_NAMED} more" if len(rows) > ROWS_NAMED else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:ROWS_NAMED]))}{more}"
