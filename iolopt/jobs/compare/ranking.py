"""From each formula's errors on the same eyes to figures, tests and a ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb, isfinite

import numpy as np

from iolopt.arrays import Bools, Floats, Ints
from iolopt.calibration.fit import FEWEST_EYES
from iolopt.calibration.verdict import FEWEST_PATIENTS
from iolopt.jobs.compare.results import Friedman, Pair, Ranking, RankPair
from iolopt.settings import Settings
from iolopt.stats.adjust import bonferroni
from iolopt.stats.metric_intervals import SHARES, Figures, Interval, metric_intervals
from iolopt.stats.metrics import summarise
from iolopt.stats.paired import adjusted, paired_tests
from iolopt.stats.paired_bootstrap import Difference
from iolopt.stats.ranks import friedman, wilcoxon

PUBLISHED_RESAMPLES = 1999


def enough_to_test(patient: Ints) -> bool:
    return len(patient) >= FEWEST_EYES and patient.max() + 1 >= FEWEST_PATIENTS


def resamples_for(settings: Settings, tests: int = 1) -> int:
    """By default enough to leave a hundred resamples beyond the confidence level, and three for each test of a family.

    A p-value is never below one in all resamples, so with fewer no adjusted test could be significant.
    """
    beyond = max(100, 3 * tests)
    return settings.compare.resamples or max(PUBLISHED_RESAMPLES, round(beyond / (1 - settings.level)) - 1)


@dataclass(frozen=True, eq=False)
class Field:
    """Each formula's errors on the same eyes."""

    group: dict[str, str]
    errors: Mapping[str, Floats]
    patient: Ints
    settings: Settings

    @property
    def testable(self) -> bool:
        return len(self.errors) > 1 and enough_to_test(self.patient)

    def take(self, chosen: Bools) -> "Field":
        patient = np.unique(self.patient[chosen], return_inverse=True)[1]
        return Field(self.group, {name: row[chosen] for name, row in self.errors.items()}, patient, self.settings)

    def tests(self, metrics: Sequence[str], families: int = 1) -> dict[str, list[Difference]]:
        """`families` is the number of fields like this one whose tests are adjusted together."""
        settings, rng = self.settings, np.random.default_rng(self.settings.seed)
        resamples = resamples_for(settings, families * comb(len(self.errors), 2))
        return paired_tests(self._stacked, self.patient, metrics, settings.level, resamples, rng)

    def pairs(self, metrics: Sequence[str]) -> list[Pair]:
        """Every pair's tests, adjusted within each metric."""
        if not self.testable:
            return []
        families = self.tests(metrics).items()
        return [pair for metric, tests in families for pair in self.named(metric, tests, adjusted(metric, tests))]

    def named(self, metric: str, tests: Sequence[Difference], p_adjusted: Sequence[float]) -> list[Pair]:
        return [
            Pair(self.group, a, b, metric, test.value, test.interval, _finite(test.statistic), test.p, p)
            for (a, b), test, p in zip(combinations(self.errors, 2), tests, p_adjusted, strict=True)
        ]

    @cached_property
    def figures(self) -> dict[str, Figures]:
        intervals: list[dict[str, Interval]] = [{} for _ in self.errors]
        if self.errors and enough_to_test(self.patient):
            intervals = metric_intervals(self._stacked, self.patient, self.settings.level)
        rows = zip(self.errors.items(), intervals, strict=True)
        return {name: Figures(summarise(errors), own) for (name, errors), own in rows}

    def values(self) -> dict[str, float]:
        """Of the ranking's metric."""
        return {name: figures.value(self.settings.compare.rank_by) for name, figures in self.figures.items()}

    def ranking(self, pairs: Sequence[Pair]) -> Ranking:
        metric, values = self.settings.compare.rank_by, self.values()
        first, *others = sorted(values, key=lambda name: round(values[name], 9), reverse=metric in SHARES)
        p = {frozenset((pair.a, pair.b)): pair.p_adjusted for pair in pairs if pair.metric == metric}
        tied = [name for name in others if p[frozenset((first, name))] > 1 - self.settings.level]
        return Ranking([first, *others], tied, None if tied else first)

    def friedman(self) -> Friedman:
        absolute = np.abs(self._stacked)
        statistic, overall_p = friedman(absolute, self.patient)
        p = np.array([wilcoxon(x - y, self.patient) for x, y in combinations(absolute, 2)])
        rows = zip(combinations(self.errors, 2), p.tolist(), bonferroni(p).tolist(), strict=True)
        return Friedman(statistic, len(absolute) - 1, overall_p, [RankPair(*names, *both) for names, *both in rows])

    @property
    def _stacked(self) -> Floats:
        return np.array(list(self.errors.values()))


def _finite(value: float | None) -> float | None:
    return value if value is not None and isfinite(value) else None
