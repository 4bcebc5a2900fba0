"""What `compare` gives back. Formulas and outside columns go by `CompareResult.formula` throughout."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.calibration.recommendation import Recommendation
from iolopt.cohort.describe import Description
from iolopt.eyes import Eyes
from iolopt.findings import Finding
from iolopt.fitting.problem import SwarmHistory
from iolopt.jobs.report import Report
from iolopt.plain import DETAIL
from iolopt.stats.metric_intervals import SHARES, Figures, Interval
from iolopt.stats.metrics import Metrics


@dataclass(frozen=True)
class Zeroing:
    """How the mean error was brought to zero: the formula's constants, a `shift` in mm or an `offset` in D."""

    by: Literal["constants", "lens-shift", "subtraction"]
    constants: dict[str, float]


@dataclass(frozen=True, eq=False)
class Errors:
    """Achieved minus predicted refraction for each of `GroupComparison.compared`."""

    as_is: Floats
    zeroed: Floats
    out_of_fold: Floats | None
    unfitted: Floats | None = None  # with the constants that were given

    @property
    def ranked(self) -> Floats:
        """Those behind the ranking, its tests and the subgroups."""
        return self.zeroed if self.out_of_fold is None else self.out_of_fold

    @classmethod
    def pooled(cls, parts: Sequence["Errors"]) -> "Errors":
        """A kind that some part lacks is missing."""
        kinds = zip(*(vars(part).values() for part in parts), strict=True)
        pooled: list[Any] = [None if any(one is None for one in kind) else np.concatenate(kind) for kind in kinds]
        return cls(*pooled)


@dataclass(frozen=True, kw_only=True)
class CompareResult:
    """One formula in one group. `metrics` are of the errors as they are, at `constants`.

    A group that pools lenses has no constants, since each lens has its own.
    """

    group: dict[str, str]
    formula: str
    title: str
    outside: bool  # a column of another calculator's predictions
    eyes: int = 0
    constants: dict[str, float] | None = None
    rounded: dict[str, float] | None = None
    recommended: Recommendation | None = None  # as by `optimise`, from all the eyes that the formula can use
    metrics: Metrics | None = None
    metric_intervals: dict[str, Interval] = field(default_factory=dict, repr=False)
    zeroing: Zeroing | None = None
    zeroed: Figures | None = field(default=None, repr=False)
    out_of_fold: Figures | None = field(default=None, repr=False)
    given: dict[str, float] | None = None  # the published or current constants
    unfitted: Figures | None = field(default=None, repr=False)  # with those
    findings: list[Finding]
    flags: list[str]
    notes: list[str] = field(default_factory=list)
    errors: Errors | None = field(default=None, metadata=DETAIL, repr=False, compare=False)

    @property
    def as_is(self) -> Figures | None:
        return Figures(self.metrics, self.metric_intervals) if self.metrics else None

    @property
    def ranked(self) -> Figures | None:
        return self.out_of_fold or self.zeroed


@dataclass(frozen=True)
class Pair:
    """One test. The difference is a's metric minus b's, and its interval is not adjusted for the other pairs."""

    group: dict[str, str]
    a: str
    b: str
    metric: str
    difference: float
    interval: Interval | None
    statistic: float | None
    p: float
    p_adjusted: float
    non_inferior: list[str] | None = None  # each of the two that is shown to be within `margin` of the other
    eyes_needed: int | None = None  # to show the difference `detect` between these two


@dataclass(frozen=True)
class Ranking:
    order: list[str]  # the best figure first
    tied: list[str]  # those that the tests cannot tell apart from the first
    winner: str | None  # the first, only if none is tied with it
    behind_by_fitting: list[str] = field(default_factory=list)  # those of `tied` that are ahead on the fitted eyes

    @property
    def worse(self) -> list[str]:
        return [name for name in self.order[1:] if name not in self.tied]

    @property
    def tied_below_worse(self) -> list[str]:
        below = self.order[self.order.index(self.worse[0]) :] if self.worse else []
        return [name for name in below if name in self.tied and name not in self.behind_by_fitting]


@dataclass(frozen=True)
class RankPair:
    a: str
    b: str
    p: float
    p_adjusted: float


@dataclass(frozen=True)
class Friedman:
    """On absolute errors, with Wilcoxon's test and Bonferroni's adjustment for the pairs."""

    statistic: float
    degrees: int
    p: float
    pairs: list[RankPair]


@dataclass(frozen=True)
class Subgroup:
    measure: str
    low: float | None
    high: float | None
    title: str
    eyes: int
    small: bool  # too small to test
    figures: dict[str, Figures] = field(repr=False)
    ranking: Ranking | None
    pairs: list[Pair] = field(repr=False)  # each formula's mean absolute error minus the first's
    members: Bools = field(metadata=DETAIL, repr=False, compare=False)  # of `GroupComparison.compared`


@dataclass(frozen=True)
class GrossErrors:
    """The ranking with the gross errors put back."""

    eyes: int
    ranking: Ranking
    values: dict[str, float]  # of the ranking's metric
    changes_order: bool
    changes_conclusion: bool  # other formulas make up the first and those tied with it


@dataclass(frozen=True, kw_only=True)
class GroupComparison:
    group: dict[str, str]
    eyes: int
    patients: int
    eyes_lost: int  # because some formula could not predict them
    lost_to: dict[str, int]  # how many each formula could not predict; one eye can count for several
    folds: int | None
    ranking: Ranking | None
    friedman: Friedman | None = field(repr=False)
    with_gross_errors: GrossErrors | None
    subgroups: list[Subgroup] = field(repr=False)
    findings: list[Finding]
    flags: list[str]
    compared: Eyes = field(metadata=DETAIL, repr=False, compare=False)
    results: list[CompareResult] = field(metadata=DETAIL, repr=False, compare=False)
    pairs: list[Pair] = field(metadata=DETAIL, repr=False, compare=False)
    pairs_as_is: list[Pair] = field(metadata=DETAIL, repr=False, compare=False)

    def result(self, formula: str) -> CompareResult:
        return next(result for result in self.results if result.formula == formula)

    def pair(self, a: str, b: str, metric: str) -> Pair:
        """The test behind the ranking, turned so that its difference is a's metric minus b's."""
        pair = next(pair for pair in self.pairs if pair.metric == metric and {pair.a, pair.b} == {a, b})
        if pair.a == a:
            return pair
        interval = pair.interval and (-pair.interval[1], -pair.interval[0])
        statistic = pair.statistic if metric in SHARES else pair.statistic and -pair.statistic
        return replace(pair, a=a, b=b, difference=-pair.difference, interval=interval, statistic=statistic)


@dataclass(frozen=True)
class OverallResult:
    formula: str
    title: str
    metrics: Metrics  # of the errors behind the ranking
    metric_intervals: dict[str, Interval] = field(repr=False)
    as_is: Figures | None = field(repr=False)
    unfitted: Figures | None = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class OverallComparison:
    """Of all groups' errors together, each group with its own constants and zeroing."""

    eyes: int
    patients: int
    results: list[OverallResult] = field(repr=False)
    ranking: Ranking | None
    pairs: list[Pair] = field(repr=False)
    subgroups: list[Subgroup] = field(repr=False)
    friedman: Friedman | None = field(repr=False)
    with_gross_errors: GrossErrors | None
    findings: list[Finding]
    flags: list[str]
    whole: GroupComparison = field(metadata=DETAIL, repr=False, compare=False)

    @classmethod
    def of(cls, whole: GroupComparison) -> "OverallComparison":
        results = [
            OverallResult(one.formula, one.title, one.ranked.metrics, one.ranked.intervals, one.as_is, one.unfitted)
            for one in whole.results
            if one.ranked
        ]
        same = {own.name: getattr(whole, own.name) for own in fields(cls) if own.name not in ("results", "whole")}
        return cls(**same, results=results, whole=whole)


@dataclass(frozen=True)
class SolverResult:
    solver: str
    iterations: int
    evaluations: int
    gradient_evaluations: int
    stopped: str
    objective: float | None
    constants: dict[str, float]
    reached_optimum: bool
    seconds: float


@dataclass(frozen=True)
class SolverComparison:
    group: dict[str, str]
    formula: str
    eyes: int
    optimum: dict[str, float]
    runs: list[SolverResult]  # the swarm's first; the others need an objective with a gradient
    seeds: int
    share_of_seeds: float  # on which the swarm reached the optimum
    history: SwarmHistory = field(metadata=DETAIL, repr=False, compare=False)  # of the swarm's run in `runs`


@dataclass(frozen=True, kw_only=True)
class Comparison(Report):
    command: str = "compare"
    resamples: int
    overall: OverallComparison
    groups: list[GroupComparison]
    results: list[CompareResult] = field(repr=False)
    pairs: list[Pair] = field(repr=False)  # on the errors behind the ranking
    pairs_as_is: list[Pair] = field(repr=False)
    solvers: list[SolverComparison] = field(repr=False)
    cohort: list[Description] = field(repr=False)
    fits: list[CompareResult] = field(metadata=DETAIL, repr=False, compare=False)  # for each lens, even if pooled

    @property
    def views(self) -> list[GroupComparison]:
        """The overall comparison, and then each group's if there are several."""
        return [self.overall.whole, *(self.groups if len(self.groups) > 1 else ())]
