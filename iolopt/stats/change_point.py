"""Whether the mean of a series shifted at some point, or for a while."""

from dataclasses import dataclass
from math import erfc, exp, pi, sqrt

import numpy as np

from iolopt.arrays import Floats, Ints

SHORTEST_RUN = 15
# Siegmund's correction for a sum that is seen at whole steps, not continuously.
OVERSHOOT = 0.583
MOST_ENDS = 80  # of a run that are tried in every combination, before the best pair is refined


@dataclass(frozen=True)
class ChangePoint:
    first_after: int
    score: float
    p: float


@dataclass(frozen=True)
class Pulse:
    start: int
    stop: int
    score: float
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
    return ChangePoint(int(before[scores.argmax()]), peak, min(1.0, float(erfc(peak / sqrt(2)) + crossings)))


def pulse(series: Floats) -> Pulse | None:
    """The run within the series whose mean differs most from the rest, with a p-value that allows for the search."""
    count = len(series)
    ends = np.arange(SHORTEST_RUN, count - SHORTEST_RUN + 1)
    if count < 3 * SHORTEST_RUN or series.std() < 1e-9:
        return None
    sums = np.append(0, np.cumsum(series - series.mean())) / series.std(ddof=1)

    def best(starts: Ints, stops: Ints) -> tuple[float, Ints, Ints]:
        length = stops - starts[:, None]
        spread = np.sqrt(np.maximum(length * (count - length), 1) / count)
        scores = np.where(length >= SHORTEST_RUN, np.abs(sums[stops] - sums[starts, None]) / spread, 0)
        start, stop = divmod(int(scores.argmax()), len(stops))
        return float(scores.max()), starts[[start]], stops[[stop]]

    grid = ends[:: 1 + len(ends) // MOST_ENDS]
    _, start, _ = best(grid, np.append(grid, ends[-1]))
    _, start, stop = best(ends, best(start, ends)[2])
    peak, lengths = max(best(start, stop)[0], 1.0), np.arange(SHORTEST_RUN, count - 2 * SHORTEST_RUN + 1)
    # Siegmund (1988), for a run of any length and place.
    spacing = count / (lengths * (count - lengths))
    places = count - 2 * SHORTEST_RUN + 1 - lengths
    crossings = np.sum(places * spacing**2 * np.exp(-2 * OVERSHOOT * peak * np.sqrt(spacing))) / 2
    p = erfc(peak / sqrt(2)) + peak**3 * exp(-(peak**2) / 2) / sqrt(2 * pi) * crossings
    return Pulse(int(start[0]), int(stop[0]), peak, min(1.0, float(p)))
