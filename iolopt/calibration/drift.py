"""A group's drift, as the reports give it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from iolopt.calibration.changes import Break, day_of
from iolopt.cohort.groups import Group
from iolopt.findings import Finding
from iolopt.findings.calibration import Drifted


@dataclass(frozen=True)
class Drift:
    """The likeliest lasting change. It is only real where `found`."""

    group: dict[str, str]
    found: bool
    p: float
    since: date
    dioptres: float
    eyes_since: int
    formula: str = "clinic"  # the errors are those of the clinic's model


def drift_of(group: Group, findings: Sequence[Finding], likeliest: Break | None) -> Drift | None:
    """None with too few dates to tell."""
    if found := [finding for finding in findings if isinstance(finding, Drifted)]:
        last = max(found, key=lambda finding: finding.since)
        p, since, dioptres = last.p, last.since, last.dioptres
    elif likeliest:
        p, since, dioptres = likeliest.p, day_of(likeliest.days[0]), likeliest.dioptres
    else:
        return None
    eyes = int(np.count_nonzero(group.eyes.surgery_date >= np.datetime64(since)))
    return Drift(group.labels, bool(found), p, since, dioptres, eyes)
