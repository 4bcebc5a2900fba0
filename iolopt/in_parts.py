"""Sequences that are too long to hold, whose items are made when they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")


class InParts(Sequence[Item]):
    def __init__(self, sizes: Sequence[int], part: Callable[[int], list[Item]]) -> None:
        self.starts, self.part = np.cumsum([0, *sizes]), lru_cache(1)(part)
        self.last: tuple[range, list[Item]] = range(0), []

    def __len__(self) -> int:
        return int(self.starts[-1])

    def __iter__(self) -> Iterator[Item]:
        return (item for part in self.parts() for item in part)

    def __getitem__(self, index: Any) -> Any:
        wanted = range(len(self))[index]
        return self._items(wanted) if isinstance(wanted, range) else self._items(range(wanted, wanted + 1))[0]

    def _items(self, wanted: range) -> list[Item]:
        """A table's columns ask for the same rows in turn."""
        if wanted != self.last[0]:
            positions = np.arange(wanted.start, wanted.stop, wanted.step)
            numbers = np.searchsorted(self.starts, positions, side="right") - 1
            places = zip(numbers.tolist(), (positions - self.starts[numbers]).tolist(), strict=True)
            self.last = wanted, [self.part(number)[place] for number, place in places]
        return list(self.last[1])

    def parts(self) -> Iterator[list[Item]]:
        return map(self.part, range(len(self.starts) - 1))


class Mapped(Sequence[Any]):
    """What `get` gives for each of some items."""

    def __init__(self, get: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.get, self.items = get, items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: Any) -> Any:
        return list(map(self.get, self.items[index])) if isinstance(index, slice) else self.get(self.items[index])
