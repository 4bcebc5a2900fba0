"""The kinds of file that a run can write, and where they go by default."""

from collections.abc import Iterable
from pathlib import Path

from iolopt.errors import InputError, suggestion

RESULTS = Path("results")
LATEST = RESULTS / "latest"
DEFAULT_FORMATS = ("html", "xlsx", "json", "csv")
FORMATS = (*DEFAULT_FORMATS, "svg")


def check_formats(names: Iterable[str]) -> None:
    for name in names:
        if name not in FORMATS:
            raise InputError(f"There is no format '{name}'. {suggestion(name, FORMATS)}")
