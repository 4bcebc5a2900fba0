"""How often the tests and intervals of `compare` are wrong, and how often they find a real difference."""

from collections.abc import Sequence
from functools import partial
from math import erf, pi, sqrt
from statistics import NormalDist

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.stats.metric_intervals import SHARES, metric_intervals
from iolopt.stats.paired import TESTED, paired_tests
from iolopt.stats.ranks import friedman, wilcoxon
from validation.study import StudyResult, for_seeds

PATIENTS = 100
CLINICS = 2000
CORRELATIONS = (0, 0.5, 0.8)
ERROR_SD = 0.4
BETWEEN_FORMULAS = 0.8
WORSE = 1.15
LEVEL, RESAMPLES = 0.95, 1999
MOST_REJECTIONS, FEWEST_REJECTIONS = 0.07, 0.03
MUST_NOT_BE_TIMID = ("sd", "rms", "mae")
TESTS = (*TESTED, "friedman", "wilcoxon")


def findings() -> list[StudyResult]:
    return [_false_alarms(), _power(), _coverage()]


def paired_errors(
    rng: np.random.Generator, patients: int, correlation: float, heavy_tails: bool = False
) -> tuple[Floats, Ints]:
    """Two equally good formulas' errors in both eyes of each patient."""
    patient = np.repeat(np.arange(patients), 2)
    parts = sqrt(correlation) * rng.standard_normal((3, patients))[:, patient]
    parts += sqrt(1 - correlation) * rng.standard_normal(parts.shape)
    errors = ERROR_SD * (sqrt(BETWEEN_FORMULAS) * parts[0] + sqrt(1 - BETWEEN_FORMULAS) * parts[1:])
    if heavy_tails:
        errors /= np.sqrt(rng.chisquare(5, patients) / 3)[patient]
    return errors, patient


def rejections(
    seed: int, correlation: float, ratio: float = 1, heavy_tails: bool = False, patients: int = PATIENTS
) -> list[bool]:
    """Which of `TESTS` reject, when the second formula's errors are `ratio` times as large."""
    rng = np.random.default_rng(seed)
    errors, patient = paired_errors(rng, patients, correlation, heavy_tails)
    errors[1] *= ratio
    absolute = np.abs(errors)
    p = [test.p for (test,) in paired_tests(errors, patient, TESTED, LEVEL, RESAMPLES, rng).values()]
    p += [friedman(absolute, patient)[1], wilcoxon(absolute[0] - absolute[1], patient)]
    return [value <= 1 - LEVEL for value in p]


def _false_alarms() -> StudyResult:
    normal = {f"r = {r:g}": partial(rejections, correlation=r) for r in CORRELATIONS}
    cases = normal | {f"r = {r:g}, t5": partial(rejections, correlation=r, heavy_tails=True) for r in CORRELATIONS}
    rates = {case: np.mean(for_seeds(trial, CLINICS), axis=0) for case, trial in cases.items()}
    missed = [
        f"the test of {test} rejects in {rate:.1%} of clinics with {case}"
        for case, own in rates.items()
        for test, rate in zip(TESTS, own, strict=True)
        if rate > MOST_REJECTIONS or (test in MUST_NOT_BE_TIMID and case in normal and rate < FEWEST_REJECTIONS)
    ]
    rates["10 patients, r = 0.5"] = np.mean(
        for_seeds(partial(rejections, correlation=0.5, patients=10), CLINICS), axis=0
    )
    return StudyResult(
        "False alarms of the paired tests",
        f"Two equally good formulas, in {CLINICS} simulated clinics of {PATIENTS} patients with both eyes. Errors have "
        f"an SD of {ERROR_SD} D, are normal or follow Student's t with 5 degrees of freedom, and are correlated at "
        f"{BETWEEN_FORMULAS} between formulas and at r between fellow eyes. The table gives the share of clinics in "
        "which each test rejects at the 5 % level.",
        ["Test", *rates],
        share_rows(TESTS, list(rates.values())),
        "The target is at most 7 % for every test, and with normal errors at least 3 % for SD, RMS and MAE. "
        "Heavy tails make the published RMS test cautious. The last column, the smallest group that is tested at "
        "all, has no target.",
        missed,
    )


def _power() -> StudyResult:
    rates = [
        np.mean(for_seeds(partial(rejections, correlation=r, ratio=WORSE), CLINICS // 2), axis=0) for r in CORRELATIONS
    ]
    return StudyResult(
        "Power of the paired tests",
        f"As above with normal errors, in {CLINICS // 2} clinics, but one formula's SD is {ERROR_SD * WORSE:.2f} D "
        f"against {ERROR_SD:.2f} D. The table gives the share of clinics in which each test finds the difference.",
        ["Test", *(f"r = {r:g}" for r in CORRELATIONS)],
        [row for row in share_rows(TESTS, rates) if row[0] != "mean"],
    )


def normal_metrics(sd: float) -> dict[str, float]:
    spreads = {"sd": sd, "rms": sd, "mae": sd * sqrt(2 / pi), "medae": sd * NormalDist().inv_cdf(0.75)}
    return {"mean": 0, **spreads, **{name: erf(limit / sd / sqrt(2)) for name, limit in SHARES.items()}}


def intervals_hold(seed: int, patients: int) -> list[list[bool]]:
    """For each of `TESTED`: whether the first formula's interval holds the truth, and whether the difference's does."""
    rng = np.random.default_rng(seed)
    errors, patient = paired_errors(rng, patients, 0.5)
    errors[1] *= WORSE
    first, second = normal_metrics(ERROR_SD), normal_metrics(ERROR_SD * WORSE)
    own, tests = (
        metric_intervals(errors, patient, LEVEL)[0],
        paired_tests(errors, patient, TESTED, LEVEL, RESAMPLES, rng),
    )
    gaps = {name: test.interval or (-np.inf, np.inf) for name, (test,) in tests.items()}
    return [
        [own[name][0] <= first[name] <= own[name][1] for name in TESTED],
        [gaps[name][0] <= first[name] - second[name] <= gaps[name][1] for name in TESTED],
    ]


def _coverage() -> StudyResult:
    sizes = (15, PATIENTS)
    rates = [np.mean(for_seeds(partial(intervals_hold, patients=size), CLINICS // 2), axis=0) for size in sizes]
    return StudyResult(
        "Intervals of the error metrics and of their differences",
        f"The clinics of the power table with r = 0.5. The table gives the share of {CLINICS // 2} clinics in which a "
        "95 % interval holds the true value.",
        ["Metric", *(f"{kind}, {size} patients" for size in sizes for kind in ("One formula", "Difference"))],
        share_rows(TESTED, [column for both in rates for column in both]),
    )


def share_rows(names: Sequence[str], columns: Sequence[Floats]) -> list[list[str]]:
    return [[name, *(f"{100 * column[row]:.1f} %" for column in columns)] for row, name in enumerate(names)]
