"""How large a file may be. Each limit is checked before the memory for it is taken."""

from iolopt.errors import InputError

LIMITS = {
    "rows": 5_000_000,
    "columns": 2_000,
    "cells": 100_000_000,
    "bytes": 1_000_000_000,
    "bytes when unpacked": 2_000_000_000,
}
ANY_RECTANGLE, MOST_EMPTY = 1_000_000, 50  # cells, and beyond those, cells for each filled one


def check_limit(file: str, what: str, amount: int) -> None:
    if amount > LIMITS[what]:
        raise InputError(
            f"{file} has more than the limit of {LIMITS[what]:,} {what}. Delete any stray cells far below or "
            "beside the table, or export fewer rows and columns."
        )


def check_extent(file: str, rows: int, columns: int, filled: int) -> None:
    """A workbook's reader takes memory for the whole rectangle around a sheet's cells, however few are filled."""
    if rows * columns > max(ANY_RECTANGLE, MOST_EMPTY * filled):
        raise InputError(
            f"{file} has a stray cell far from its table: a sheet reaches to row {rows:,} and column {columns:,}, and "
            "is almost empty. Delete the stray cell, or copy the table into a new workbook."
        )
    for what, amount in (("columns", columns), ("rows", rows), ("cells", rows * columns)):
        check_limit(file, what, amount)
