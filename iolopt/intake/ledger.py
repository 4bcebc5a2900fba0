"""The account of a run's data: what was read, what was assumed and which rows were left out."""

from dataclasses import dataclass, field

import numpy as np

from iolopt.arrays import Bools
from iolopt.eyes import Eyes


@dataclass(frozen=True)
class InputFile:
    name: str
    sha256: str


@dataclass(frozen=True)
class Exclusion:
    file: str
    sheet: str | None
    row: int
    side: str | None
    formulas: list[str] | None  # None: the eye left them all
    cause: str  # the kind of reason, the same for many rows
    reason: str


@dataclass
class Ledger:
    rows: int = 0
    files: list[InputFile] = field(default_factory=list)
    excluded: list[Exclusion] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def exclude(self, eyes: Eyes, position: int, cause: str, reason: str, formulas: list[str] | None = None) -> None:
        source = eyes.source[position]
        row, side = int(eyes.row[position]), eyes.side[position]
        self.excluded.append(Exclusion(source.file, source.sheet, row, side, formulas, cause, reason))

    def without(self, eyes: Eyes, leaving: Bools, cause: str, reason: str) -> Eyes:
        """The other eyes, once those that are leaving have been listed."""
        for position in np.flatnonzero(leaving).tolist():
            self.exclude(eyes, position, cause, reason)
        return eyes.take(~leaving)
