"""When two spellings name the same lens, biometer or surgeon."""

import re
import unicodedata


def name_key(name: str) -> str:
    """Equal for names that differ only in case, width, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-‐-―]+", "", unicodedata.normalize("NFKC", name)).casefold()
