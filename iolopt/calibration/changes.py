"""The days on which a series of eyes' values changed, and the shape of that change."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.eyes import Eyes
from iolopt.stats.change_point import change_point, pulse

Shape: TypeAlias = Literal["step", "slope", "wave"]

YEAR = 365.25
# A shift must explain this much more than a lasting step does, in squared standard errors, to count as ended.
ENDED_BY = 9.0
# What a shape pays, in the same unit, for each number that it fits, and for each day that it may search for.
PER_WEIGHT, PER_BREAK = 2.0, 6.0
SHORTEST_WAVE = 1.5 * YEAR


class Break(NamedTuple):
    days: list[int]  # one for a step, and two for a shift that has ended
    score: float
    p: float
    dioptres: float


def day_numbers(eyes: Eyes) -> Floats:
    """NaN without a date of surgery."""
    return (eyes.surgery_date - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def day_of(number: float) -> date:
    return date(1970, 1, 1) + timedelta(int(number))


@dataclass(frozen=True, eq=False)
class Timeline:
    """Some dated eyes by patient, in the order of their first surgery."""

    positions: Ints
    rank: Ints  # each of those eyes' patient, in that order
    days: Floats  # each patient's first

    @classmethod
    def of(cls, eyes: Eyes, among: Ints) -> "Timeline":
        days = day_numbers(eyes)[among]
        among, days = among[~np.isnan(days)], days[~np.isnan(days)]
        people, patient = np.unique(eyes.patient[among], return_inverse=True)
        first_day = np.full(len(people), np.inf)
        np.minimum.at(first_day, patient, days)
        # Within a day the order is by length, so that the order of the rows has no say.
        order = np.lexsort((np.bincount(patient, eyes.al[among] + eyes.r[among] / 7), first_day))
        return cls(among, np.argsort(order)[patient], first_day[order])

    def series(self, values: Floats) -> Floats:
        return np.bincount(self.rank, values[self.positions]) / np.bincount(self.rank)

    def step(self, values: Floats) -> Break | None:
        series = self.series(values)
        point = change_point(series)
        return self._between(series, [point.first_after], point.score, point.p) if point else None

    def likeliest(self, values: Floats) -> Break | None:
        """A step or a shift that has ended. The two share the p-value, four parts to one."""
        series, step = self.series(values), self.step(values)
        run = pulse(series)
        if step and run and run.score**2 > step.score**2 + ENDED_BY:
            return self._between(series, [run.start, run.stop], run.score, min(5 * run.p, 1))
        return step and step._replace(p=min(1.25 * step.p, 1))

    def shape(self, values: Floats, breaks: Sequence[int]) -> Shape:
        series, days = self.series(values), self.days
        rivals: dict[Shape, tuple[Floats, float]] = {
            "step": (np.heaviside(days - np.array(breaks)[:, None], 1), PER_BREAK * len(breaks)),
            "slope": (days[None] - days.mean(), PER_WEIGHT),
        }
        if days[-1] - days[0] >= SHORTEST_WAVE:
            rivals["wave"] = seasons(days), 2 * PER_WEIGHT

        def cost(shape: Shape) -> float:
            rows = np.vstack([np.ones(len(days)), rivals[shape][0]])
            left = series - np.linalg.lstsq(rows.T, series)[0] @ rows
            return float(len(series) * np.log(left @ left + 1e-12) + rivals[shape][1])

        return min(rivals, key=cost)

    def _between(self, series: Floats, ranks: list[int], score: float, p: float) -> Break | None:
        days = [int(self.days[rank]) for rank in ranks]
        inside = (self.days >= days[0]) & (self.days < [*days, np.inf][1])
        if inside.all() or not inside.any():
            return None
        return Break(days, score, p, float(series[inside].mean() - series[~inside].mean()))


def seasons(days: Floats) -> Floats:
    return np.array([np.sin(2 * np.pi * days / YEAR), np.cos(2 * np.pi * days / YEAR)])
