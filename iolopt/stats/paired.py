"""The field's tests between two formulas on the same eyes (Wilcox, Holladay, Wang and Koch).

Scores, leverages and differences are summed within each patient, which leaves the published test where each
patient has one eye. Pairs come in the order of `itertools.combinations`.
"""

from collections.abc import Sequence
from itertools import combinations
from math import inf, sqrt
from statistics import NormalDist

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.stats.adjust import holm, hommel
from iolopt.stats.chi_square import chi_square_p
from iolopt.stats.metric_intervals import SHARES, sd_without_each
from iolopt.stats.metrics import sd, within
from iolopt.stats.paired_bootstrap import BOOTSTRAP_TESTS, NEGLIGIBLE, Difference, bootstrap_tests
from iolopt.stats.patients import jackknife
from iolopt.stats.student import critical_t, two_sided_p

TESTED = ("mean", "sd", "rms", "mae", "medae", *SHARES)
# With fewer units, such as a few surgeons, a normal or percentile interval is far too narrow.
FEW_UNITS = 10


def paired_tests(
    errors: Floats, patient: Ints, metrics: Sequence[str], level: float, resamples: int, rng: np.random.Generator
) -> dict[str, list[Difference]]:
    """For each metric, the test of each pair of rows of `errors`, which is (formulas, eyes)."""
    metrics = [metric for metric in metrics if metric != "medae" or patient.max() + 1 >= FEW_UNITS]
    resampled = [metric for metric in metrics if metric in BOOTSTRAP_TESTS]
    tests = bootstrap_tests(errors, patient, resampled, level, resamples, rng) if resampled else {}
    for metric in metrics:
        if metric == "sd":
            tests[metric] = [sd_test(x, y, patient, level) for x, y in combinations(errors, 2)]
        elif metric in SHARES:
            hits = within(errors, SHARES[metric])
            tests[metric] = [mcnemar(x, y, patient, level) for x, y in combinations(hits, 2)]
    return {metric: tests[metric] for metric in metrics}


def adjusted(metric: str, family: Sequence[Difference]) -> list[float]:
    adjust = holm if metric in SHARES else hommel
    return adjust(np.array([test.p for test in family])).tolist()


def sd_test(x: Floats, y: Floats, patient: Ints, level: float) -> Difference:
    """Morgan and Pitman's test with an HC4 standard error. The interval is the jackknife's."""
    estimate = jackknife(float(sd(x) - sd(y)), sd_without_each(x, patient) - sd_without_each(y, patient))
    t = _slope_t(x - y - np.mean(x - y), x + y - np.mean(x + y), patient)
    return Difference(estimate.value, estimate.interval(level), t, two_sided_p(t, estimate.degrees - 1))


def mcnemar(x: Floats, y: Floats, patient: Ints, level: float) -> Difference:
    """With continuity correction, in the interval too. `x` and `y` are 1 for each eye within the limit."""
    gains = np.bincount(patient, x - y)
    net, variance = float(gains.sum()), float(gains @ gains)
    statistic = max(abs(net) - 1, 0) ** 2 / variance if variance else 0.0
    times, p = NormalDist().inv_cdf((1 + level) / 2), chi_square_p(statistic, 1)
    if len(gains) < FEW_UNITS:
        times, p = critical_t(level, len(gains) - 1), two_sided_p(sqrt(statistic), len(gains) - 1)
    reach = times * sqrt(variance) + 1
    interval = max((net - reach) / len(x), -1), min((net + reach) / len(x), 1)
    return Difference(net / len(x), interval, statistic, p)


def _slope_t(u: Floats, v: Floats, patient: Ints) -> float:
    """The t statistic of the slope of v on u, both centred."""
    squares = u @ u
    if abs(u @ v) / len(u) < NEGLIGIBLE:
        return 0.0
    leverage = np.bincount(patient, 1 / len(u) + u**2 / squares)
    if leverage.max() > 1 - NEGLIGIBLE:  # one patient makes the whole slope
        return 0.0
    slope = u @ v / squares
    scores = np.bincount(patient, u * (v - slope * u))
    se = sqrt(np.sum(scores**2 / (1 - leverage) ** np.minimum(4, len(leverage) * leverage / 2))) / squares
    return float(slope / se if se else slope * inf)
