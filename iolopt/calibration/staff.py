"""Who operated when, and so whose eyes the constants are for today."""

from collections import Counter
from datetime import date
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Bools, Floats, Objects
from iolopt.calibration.changes import day_of
from iolopt.calibration.fit import FEWEST_EYES

MOST_SURGEONS = 30
# Someone has come or gone if this many of the pool's eyes, and this many days, lie before the first or after the last.
ABSENT_SHARE, ABSENT_DAYS = 0.1, 56
FEWEST_FOR_MIX = 10


class Service(NamedTuple):
    since: date | None  # of one who has come
    until: date | None  # of one who has gone


class Staff:
    """A blank name counts as one surgeon, who has no term in the model. `days` are NaN without a date."""

    def __init__(self, names: Objects, days: Floats) -> None:
        counts = Counter(names.tolist())
        largest = sorted(counts, key=lambda name: (-counts[name], name))[:MOST_SURGEONS]
        self.days, self.eyes_of = days, {name: names == name for name in largest}
        self.service = {name: service_of(own, days) for name, own in self.eyes_of.items()}
        regular = [name for name in largest if np.count_nonzero(~np.isnan(days[self.eyes_of[name]])) >= FEWEST_EYES]
        changes = [np.datetime64(day).astype(float) for name in regular for day in self.service[name] if day]
        self.current = days >= max(changes) if changes else np.ones(len(days), dtype=bool)
        # Where one team followed another, each is measured against one of its own, and time tells the teams apart.
        teams = self._teams(regular)
        references = {"" if "" in team else min(team, key=largest.index) for team in teams if len(teams) > 1}
        self.with_terms = [name for name in largest if name not in {"", *references} and len(largest) > 1]

    def today(self, lens: Bools) -> Bools:
        """Eyes that show who uses this lens now: its own since the staff last changed, if those are enough."""
        gone = [self.eyes_of[name] for name, service in self.service.items() if service.until]
        choices = lens & self.current, lens & ~np.any([lens & False, *gone], axis=0)
        return next((own for own in choices if own.sum() >= FEWEST_FOR_MIX), self.current)

    def came_with(self, name: str) -> Bools:
        """The eyes of a newcomer, and of all who began about then or later."""
        first = self.service[name].since
        peers = [
            self.eyes_of[other]
            for other, (since, _) in self.service.items()
            if first and since and (first - since).days < ABSENT_DAYS
        ]
        return np.any([self.eyes_of[name], *peers], axis=0)

    def _teams(self, names: list[str]) -> list[list[str]]:
        """Surgeons who are linked by having worked at the same time."""
        spans = {name: np.nanquantile(self.days[self.eyes_of[name]], [0.05, 0.95]).tolist() for name in names}
        teams, reached = list[list[str]](), -np.inf
        for name in sorted(spans, key=spans.__getitem__):
            if spans[name][0] > reached:
                teams.append([])
            teams[-1].append(name)
            reached = max(reached, spans[name][1])
        return teams


def service_of(own: Bools, days: Floats) -> Service:
    dated = days[~np.isnan(days)]
    if not len(mine := days[own & ~np.isnan(days)]):
        return Service(None, None)
    came = np.mean(dated < mine.min()) >= ABSENT_SHARE and mine.min() - dated.min() > ABSENT_DAYS
    went = np.mean(dated > mine.max()) >= ABSENT_SHARE and dated.max() - mine.max() > ABSENT_DAYS
    return Service(day_of(mine.min()) if came else None, day_of(mine.max()) if went else None)
