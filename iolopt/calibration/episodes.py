"""Something that sets some of a pool's eyes apart from what holds today."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from iolopt.arrays import Bools, Floats
from iolopt.findings import Finding
from iolopt.findings.calibration import Drifted, TooFewSince


@dataclass(frozen=True, eq=False)
class Episode:
    concerns: Bools  # the eyes whose groups are told of it
    finding: Finding
    rows: Sequence[Floats] = field(default_factory=list)  # by which the model allows for it
    past: Bools | None = None  # the eyes that a group's own fit leaves out for it
    # After a step, the labels for which enough eyes show today's level, or None if it is too fresh for any.
    settled_for: dict[str, str] | None = field(default_factory=dict)

    def unsettled(self, labels: dict[str, str]) -> list[Finding]:
        if not isinstance(step := self.finding, Drifted) or not step.within.items() <= labels.items():
            return []
        settled = self.settled_for is not None and self.settled_for.items() <= labels.items()
        return [] if settled else [TooFewSince(since=step.since)]
