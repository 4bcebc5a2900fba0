"""Whether the mean of a series shifted at some point."""

from dataclasses import dataclass
from math import erfc, exp, pi, sqrt

import numpy as np

from iolopt.arrays import Floats

SHORTEST_RUN = 15
# Siegmund's correction for a sum that is seen at whole steps, not continuously.
OVERSHOOT = 0.583


@dataclass(frozen=True)
class ChangePoint:
    first_after: int
    p: float


def change_point(series: Floats) -> ChangePoint | None:
    """The largest standardised cumulative sum, with a p-value that allows for the search."""
    count = len(series)
    before = np.arange(SHORTEST_RUN, count - SHORTEST_RUN + 1)
    if not len(before) or series.std() < 1e-9:
        return None
    spacing = count / (before * (count - before))
    scores = np.abs(np.cumsum(series - series.mean())[before - 1]) * np.sqrt(spacing) / series.std(ddof=1)
    peak = max(float(scores.max()), 1.0)
    crossings = (
        peak * exp(-(peak**2) / 2) / sqrt(2 * pi) * np.sum(spacing * np.exp(-OVERSHOOT * peak * np.sqrt(spacing)))
    )
    return ChangePoint(int(before[scores.argmax()]), min(1.0, float(erfc(peak / sqrt(2)) + crossings)))
