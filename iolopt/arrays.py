"""Array types, and the few array helpers that every layer shares."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
Dates: TypeAlias = NDArray[np.datetime64]
Objects: TypeAlias = NDArray[np.object_]
Index: TypeAlias = Ints | Bools

Key = TypeVar("Key", bound=Hashable)

# Temporary arrays of this many numbers stay in the processor's cache.
BLOCK_SIZE = 2**15


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Split a rows-by-width computation so that its memory does not grow with the rows."""
    step = max(1, BLOCK_SIZE // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def factorise(values: Iterable[Key]) -> tuple[Ints, list[Key]]:
    """Each value's code, and the distinct values in order of first appearance."""
    code_of: dict[Key, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(code_of.__getitem__, values), dtype=np.intp)
    return codes, list(code_of)


def positions_by_code(codes: Ints) -> list[Ints]:
    """For each code from 0 up, the positions that hold it."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])


def count_distinct(codes: Ints) -> int:
    """`np.unique` hashes, which takes thirty times as long for a million."""
    return int(np.count_nonzero(np.diff(np.sort(codes)))) + bool(len(codes))
