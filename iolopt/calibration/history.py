"""What has changed in a pool over time, after allowing for lens, biometer and surgeon, and which eyes hold today."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Bools, Floats, count_distinct
from iolopt.calibration.causes import differing_biometers, differing_surgeons, likely_cause
from iolopt.calibration.changes import YEAR, Break, Timeline, day_of, seasons
from iolopt.calibration.episodes import Episode
from iolopt.calibration.pools import Labels, Pool
from iolopt.calibration.verdict import TYPICAL_VARIANCE
from iolopt.elp.clinic import ClinicModel, Start
from iolopt.findings.calibration import Drifted, SeasonalWave, ShiftEnded
from iolopt.stats.change_point import SHORTEST_RUN

# Monthly reruns look again and again, so the level is stricter than usual.
DRIFT_LEVEL = 0.01
MOST_SEARCHES = 4
# A change in one lens or biometer must explain this much more than the same in all, in squared standard errors.
NARROWER_BY = 4.0
# A period counts as unlike today from this many standard errors. It was chosen for looking so.
UNLIKE_TODAY = 2.6
# Patients. A fresher step may have been dated too early, since the search looks no closer to the end.
FEWEST_SINCE = 2 * SHORTEST_RUN
# Had the other lenses no step, their patients must have been enough to show that by this many standard errors.
WOULD_SHOW, FEWEST_TO_SHOW = 2.7, 5


@dataclass(eq=False)
class Stretch:
    """Eyes that could change together: all of the pool, or those of one lens or one biometer."""

    labels: Labels
    narrow: bool
    members: Bools
    timeline: Timeline
    share: float  # of DRIFT_LEVEL
    breaks: list[int] = field(default_factory=list)
    p: float = 1.0

    def periods(self, days: Floats) -> list[Bools]:
        """All but the last, which is today's."""
        return [self.members & (days >= first) & (days < last) for first, last in pairwise([-np.inf, *self.breaks])]


class History(NamedTuple):
    model: ClinicModel
    episodes: list[Episode]
    likeliest: Break | None  # step in the whole pool, whether or not it is real

    @property
    def times(self) -> list[Floats]:
        return [row for episode in self.episodes for row in episode.rows]


def find_history(pool: Pool, start: Start, threshold: float, share: float) -> History:
    """`share` is the pool's, of DRIFT_LEVEL."""
    days, stretches = pool.days, _stretches(pool, share)
    model, likeliest = pool.learn(start, []), None
    times: list[Floats] = []
    for _ in range(MOST_SEARCHES):
        errors = model.errors(pool.eyes, pool.circumstances(times))
        found = [(own, change) for own in stretches if (change := own.timeline.likeliest(errors))]
        likeliest = likeliest or stretches[0].timeline.step(errors)
        # The model has absorbed some of any real change, so its size is judged afterwards.
        found = [(own, it) for own, it in found if it.p < DRIFT_LEVEL * own.share and abs(it.dioptres) >= threshold / 2]
        if not found:
            break
        own, change = max(found, key=lambda pair: pair[1].score ** 2 - NARROWER_BY * pair[0].narrow)
        own.breaks, own.p = sorted({*own.breaks, *change.days}), min(own.p, change.p / own.share)
        times = [period.astype(float) for own in stretches for period in own.periods(days)]
        times += [np.isnan(days).astype(float)] * bool(np.isnan(days).any())
        model = pool.learn(start, times)

    episodes = list(_episodes(pool, stretches, model, times, threshold)) if times else []
    if times:
        model = pool.learn(start, [row for episode in episodes for row in episode.rows])
    if surgeons := differing_surgeons(pool, model, threshold):
        episodes += surgeons
        if any(episode.rows for episode in surgeons):
            model = pool.learn(start, [row for episode in episodes for row in episode.rows])
    return History(model, [*episodes, *differing_biometers(pool, model, threshold)], likeliest)


def _stretches(pool: Pool, share: float) -> list[Stretch]:
    parts = [part for kind in pool.parts for part in kind]
    shares = [share / 2 if parts else share, *(share / 2 / len(parts) for _ in parts)]
    return [
        Stretch(pool.labels | labels, bool(labels), members, Timeline.of(pool.eyes, np.flatnonzero(members)), own)
        for labels, own in zip([Labels(), *parts], shares, strict=True)
        for members in [pool.members(labels)]
    ]


def _episodes(
    pool: Pool, stretches: Sequence[Stretch], model: ClinicModel, times: list[Floats], threshold: float
) -> Iterator[Episode]:
    days, errors = pool.days, model.errors(pool.eyes, pool.circumstances(times))
    weights, covariance = model.weights_of("time")
    cuts = np.cumsum([len(own.breaks) for own in stretches])
    for own, levels, sds in zip(
        stretches, np.split(weights, cuts), np.split(np.sqrt(covariance.diagonal()), cuts), strict=False
    ):
        if not own.breaks:
            continue
        with_changes = errors + levels @ np.array(own.periods(days))
        shape = own.timeline.shape(with_changes, own.breaks)
        if shape == "step":
            unlike = np.abs(levels) >= np.maximum(threshold, UNLIKE_TODAY * sds)
            yield from _steps(pool, own, levels.tolist(), unlike.tolist())
        else:
            yield from (_slope if shape == "slope" else _wave)(own, days, with_changes, threshold)


def _steps(pool: Pool, own: Stretch, levels: list[float], unlike: list[bool]) -> Iterator[Episode]:
    """The periods before the first that is like today lie before a drift. Any later one is a shift that has ended."""
    days = pool.days
    periods, before = own.periods(days), [*unlike, False].index(False)
    if before:
        since = own.breaks[before - 1]
        past = [*periods[:before], own.members & np.isnan(days)]
        cause = likely_cause(pool.eyes, own.members, since)
        finding = Drifted(
            since=day_of(since), dioptres=-levels[before - 1], p=own.p, shape="step", within=own.labels, cause=cause
        )
        rows = [row.astype(float) for row in past if row.any()]
        settled = _settled(pool, own.members & (days >= since), finding.dioptres)
        yield Episode(own.members, finding, rows, np.any(past, axis=0), settled)
    for index in range(before + 1, len(periods)):
        if unlike[index]:
            first, last = day_of(own.breaks[index - 1]), day_of(own.breaks[index] - 1)
            ended = ShiftEnded(
                since=first, until=last, dioptres=levels[index], eyes=int(periods[index].sum()), within=own.labels
            )
            yield Episode(own.members, ended, [periods[index].astype(float)], periods[index])


def _settled(pool: Pool, since: Bools, dioptres: float) -> Labels | None:
    """A step that only one lens or one biometer has shown may be that one's alone."""

    def patients(own: Bools) -> int:
        return count_distinct(pool.eyes.patient[own])

    if patients(since) < FEWEST_SINCE:
        return None
    labels, enough = Labels(), np.clip(WOULD_SHOW**2 * TYPICAL_VARIANCE / dioptres**2, FEWEST_TO_SHOW, SHORTEST_RUN)
    for kind in pool.parts:
        counts = [np.count_nonzero(since & pool.members(part)) for part in kind]
        largest = kind[int(np.argmax(counts))]
        labels |= largest if patients(since & ~pool.members(largest)) < enough else {}
    return labels


def _slope(own: Stretch, days: Floats, values: Floats, threshold: float) -> Iterator[Episode]:
    """The model follows it to the last surgery. A group's own fit can only take the eyes since the last break."""
    first, last = own.timeline.days[[0, -1]]
    dioptres = float(np.polyfit(own.timeline.days - last, own.timeline.series(values), 1)[0] * (last - first))
    if abs(dioptres) >= threshold:
        row = np.where(own.members, np.nan_to_num((last - days) / (last - first), nan=0.5), 0)
        finding = Drifted(since=day_of(first), dioptres=dioptres, p=own.p, shape="slope", within=own.labels, cause=None)
        yield Episode(own.members, finding, [row], own.members & ~(days >= own.breaks[-1]))


def _wave(own: Stretch, days: Floats, values: Floats, threshold: float) -> Iterator[Episode]:
    rows = np.vstack([seasons(own.timeline.days), np.ones(len(own.timeline.days))])
    sine, cosine, _ = np.linalg.lstsq(rows.T, own.timeline.series(values))[0]
    if 2 * (dioptres := float(np.hypot(sine, cosine))) >= threshold:
        peak = day_of(np.arctan2(sine, cosine) / (2 * np.pi) * YEAR).month
        finding = SeasonalWave(dioptres=dioptres, month=peak, within=own.labels)
        yield Episode(own.members, finding, list(np.nan_to_num(seasons(days)) * own.members))
