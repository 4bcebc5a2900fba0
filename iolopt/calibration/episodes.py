"""Something that sets some of a pool's eyes apart from what holds today."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from iolopt.arrays import Bools, Floats
from iolopt.findings import Finding


@dataclass(frozen=True, eq=False)
class Episode:
    concerns: Bools  # the eyes whose groups are told of it
    finding: Finding
    rows: Sequence[Floats] = field(default_factory=list)  # by which the model allows for it
    past: Bools | None = None  # the eyes that a group's own fit leaves out for it
