"""Which surgeons' effects can be told from the passing of time."""

from collections import Counter

import numpy as np

from iolopt.arrays import Floats, Objects
from iolopt.calibration.fit import FEWEST_EYES

MOST_SURGEONS = 30
LEAST_COMPANY = 0.2  # the share of the eyes that others operated on meanwhile


def surgeons_with_terms(names: Objects, days: Floats) -> list[str]:
    """The largest first. `days` are NaN without a date."""
    counts = Counter(names.tolist())
    largest = [name for name in sorted(counts, key=lambda name: (-counts[name], name))[:MOST_SURGEONS] if name]
    dated = {name: days[(names == name) & ~np.isnan(days)] for name in largest}

    def has_company(name: str) -> bool:
        own = dated[name]
        meanwhile = np.count_nonzero((days >= own.min()) & (days <= own.max())) if len(own) else len(days)
        return (len(own) or counts[name]) <= (1 - LEAST_COMPANY) * meanwhile

    # Where one team followed another, each is measured against its own largest, and time tells the teams apart.
    teams = _teams({name: own for name, own in dated.items() if len(own) >= FEWEST_EYES})
    references = {min(team, key=largest.index) for team in teams if len(teams) > 1}
    return [name for name in largest if has_company(name) and name not in references]


def _teams(days: dict[str, Floats]) -> list[list[str]]:
    """Surgeons who are linked by having worked at the same time."""
    teams, reached = list[list[str]](), -np.inf
    for (first, last), name in sorted((np.quantile(own, [0.05, 0.95]).tolist(), name) for name, own in days.items()):
        if first > reached:
            teams.append([])
        teams[-1].append(name)
        reached = max(reached, last)
    return teams
