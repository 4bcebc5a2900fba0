"""How large a file may be. Each limit is checked before the memory for it is taken."""

from iolopt.errors import InputError

LIMITS = {
    "rows": 5_000_000,
    "columns": 2_000,
    "cells": 100_000_000,
    "bytes": 1_000_000_000,
    "bytes when unpacked": 2_000_000_000,
}


def check_limit(file: str, what: str, amount: int) -> None:
    if amount > LIMITS[what]:
        raise InputError(
            f"{file} has more than the limit of {LIMITS[what]:,} {what}. Delete any stray cells far below or "
            "beside the table, or export fewer rows and columns."
        )
