"""A document's tables as CSV files."""

import csv
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from iolopt.report.document import Column, Table, printable

ROWS_AT_ONCE = 20_000


def write_csv(table: Table, path: Path) -> None:
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(_inert(column.key) for column in table.columns)
        for start in range(0, len(table), ROWS_AT_ONCE):
            part = [replace(column, values=column.values[start : start + ROWS_AT_ONCE]) for column in table.columns]
            writer.writerows(zip(*map(_cells, part), strict=True))


def _cells(column: Column) -> list[Any]:
    if column.style:
        return column.cells()
    return [_inert(cell) if isinstance(cell, str) else cell for cell in column.cells()]


@lru_cache(maxsize=1024)
def _inert(text: str) -> str:
    """Text that a spreadsheet will not take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
