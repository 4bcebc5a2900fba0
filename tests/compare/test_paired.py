import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from iolopt.stats.metric_intervals import SHARES, metric_intervals
from iolopt.stats.paired import TESTED, adjusted, paired_tests
from iolopt.stats.paired_bootstrap import MeanDifferences, MedianDifferences
from iolopt.stats.patients import resample_patients
from tests.support import VECTORS
from validation.paired_tests import TESTS, paired_errors, rejections

ERRORS = pd.read_csv(VECTORS / "paired_errors.csv").to_numpy().T
FROM_R = dict(list(pd.read_csv(VECTORS / "paired_tests.csv").groupby("metric")))
ONE_EYE_EACH = np.arange(200)


def run(errors, metric, patient=ONE_EYE_EACH, resamples=1999):
    return paired_tests(np.array(errors), patient, [metric], 0.95, resamples, np.random.default_rng(0))[metric]


def uneven_clinic(seed, eyes):
    rng = np.random.default_rng(seed)
    patient = np.unique(rng.integers(0, eyes, eyes), return_inverse=True)[1]
    return rng.normal(0, 0.4, (2, eyes)), patient, resample_patients(patient.max() + 1, 30, rng)


@pytest.mark.parametrize("metric", ["sd", "within_0.25", "within_0.5", "within_0.75", "within_1"])
def test_exact_tests_match_r(metric):
    expected, tests = FROM_R["SD" if metric == "sd" else metric.replace("_", "")], run(ERRORS, metric)
    assert [test.value for test in tests] == pytest.approx((expected.est1 - expected.est2).tolist())
    assert [test.p for test in tests] == pytest.approx(expected.p.tolist(), rel=1e-8)
    assert adjusted(metric, tests) == pytest.approx(expected.p_adj.tolist(), rel=1e-8)


@pytest.mark.parametrize(("metric", "name"), [("sd", "SD"), ("rms", "RMSAE"), ("mae", "MAE"), ("mean", "ME")])
def test_statistics_match_r(metric, name):
    assert [test.statistic for test in run(ERRORS, metric)] == pytest.approx(FROM_R[name].stat.tolist(), rel=1e-8)


@pytest.mark.parametrize(
    ("metric", "name", "resamples_in_r"),
    [("rms", "RMSAE", 1999), ("mae", "MAE", 1999), ("mean", "ME", 599), ("medae", "MedAE", 1999)],
)
def test_bootstrap_tests_match_r_within_monte_carlo_error(metric, name, resamples_in_r):
    expected, tests = FROM_R[name], run(ERRORS, metric, resamples=19_999)
    p = np.array([test.p for test in tests])
    # The percentile test doubles one tail's share.
    variance = p * ((2 if metric == "medae" else 1) - p) * (1 / resamples_in_r + 1 / 19_999)
    assert np.all(np.abs(p - expected.p) < 3.5 * np.sqrt(variance))
    assert [test.value for test in tests] == pytest.approx((expected.est1 - expected.est2).tolist(), abs=1e-9)


@pytest.mark.parametrize("metric", ["mean", "rms", "mae", "within_0.5"])
def test_an_interval_leaves_out_zero_exactly_when_its_test_rejects(metric):
    tests = run(ERRORS, metric)
    assert [test.p <= 0.05 for test in tests] == [not test.interval[0] <= 0 <= test.interval[1] for test in tests]
    assert {test.p <= 0.05 for test in tests} == {True, False}


@pytest.mark.parametrize("metric", TESTED)
def test_identical_columns_give_p_of_one(metric):
    for copy in (ERRORS[0], ERRORS[0] + 0.1 - 0.1):
        (test,) = run([ERRORS[0], copy], metric)
        assert test.p == 1
        assert test.interval[0] <= 1e-12
        assert test.interval[1] >= -1e-12


@pytest.mark.parametrize("metric", TESTED)
def test_one_differing_eye_is_no_evidence(metric):
    other = ERRORS[0].copy()
    other[0] = 3
    assert run([ERRORS[0], other], metric)[0].p > 0.2


@pytest.mark.parametrize("metric", ["mean", "rms", "mae", "medae"])
def test_a_bootstrap_p_value_is_never_zero(metric):
    assert 0 < run([ERRORS[0], ERRORS[0] + 5], metric)[0].p <= 2 / 2000


@pytest.mark.parametrize("metric", ["mean", "sd", "rms", "mae", "medae"])
def test_a_copy_of_each_eye_as_its_fellow_adds_no_evidence(metric):
    doubled = run(np.tile(ERRORS, 2), metric, np.tile(ONE_EYE_EACH, 2))
    assert [test.p for test in doubled] == pytest.approx([test.p for test in run(ERRORS, metric)])


def test_mcnemar_sums_the_gains_within_each_patient():
    # Six patients gain both eyes, one loses one, and one gains and loses: (|11| − 1)² / (6 × 4 + 1).
    x, y = [0.0] * 12 + [1, 0, 1], [1.0] * 12 + [0, 1, 0]
    (test,) = run([x, y], "within_0.5", np.array([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 7]))
    assert (test.statistic, test.p) == pytest.approx((4, 2 * stats.t.sf(2, 7)))  # few units get a t distribution


@given(st.integers(0, 1000), st.sampled_from([20, 21, 150, 1001]))
def test_resampled_medians_are_those_of_the_repeated_eyes(seed, eyes):
    errors, patient, counts = uneven_clinic(seed, eyes)
    values = np.abs(errors).round(2)
    expected = [np.subtract(*np.median(np.repeat(values, row[patient].astype(int), 1), axis=1)) for row in counts]
    assert MedianDifferences(values, patient).resampled(counts)[0] == pytest.approx(expected)


def test_resampled_t_statistics_are_those_of_the_repeated_patients():
    errors, patient, counts = uneven_clinic(0, 60)
    centred = errors[0] - errors[1] - np.mean(errors[0] - errors[1])
    expected = []
    for row in counts.astype(int):
        drawn = [centred[patient == one] for one in np.repeat(np.arange(len(row)), row)]
        mean = np.concatenate(drawn).mean()
        sums = [np.sum(own - mean) for own in drawn]
        expected.append(abs(mean) * sum(map(len, drawn)) / np.sqrt(len(sums) * np.var(sums, ddof=1)))
    assert MeanDifferences(errors, patient).resampled(counts)[0] == pytest.approx(expected)


def test_the_sd_interval_of_a_difference_is_the_jackknife_s():
    errors, patient, _ = uneven_clinic(1, 50)
    left_out = [np.subtract(*errors[:, patient != one].std(axis=1, ddof=1)) for one in range(patient.max() + 1)]
    se = np.sqrt((len(left_out) - 1) * np.var(left_out))
    expected = stats.t.interval(0.95, len(left_out) - 1, np.subtract(*errors.std(axis=1, ddof=1)), se)
    assert run(errors, "sd", patient)[0].interval == pytest.approx(expected)


def test_intervals_of_independent_eyes_are_the_textbook_ones():
    for errors, intervals in zip(ERRORS, metric_intervals(ERRORS, ONE_EYE_EACH, 0.9), strict=True):
        assert intervals["mean"] == pytest.approx(stats.ttest_1samp(errors, 0).confidence_interval(0.9))
        for name, limit in SHARES.items():
            wilson = stats.binomtest(int(np.sum(np.abs(errors) <= limit)), 200).proportion_ci(0.9, "wilson")
            assert intervals[name] == pytest.approx(wilson, abs=0.001)
        for name, values in (("median", errors), ("medae", np.abs(errors))):
            assert intervals[name] == pytest.approx(stats.quantile_test(values).confidence_interval(0.9), abs=0.02)
        spreads = {
            "sd": np.std,
            "rms": lambda x, axis: np.sqrt(np.mean(x**2, axis)),
            "mae": lambda x, axis: np.abs(x).mean(axis),
        }
        for name, statistic in spreads.items():
            resampled = stats.bootstrap([errors], statistic, confidence_level=0.9, random_state=0)
            assert intervals[name] == pytest.approx(resampled.confidence_interval, abs=0.006)


def test_a_copy_of_each_eye_as_its_fellow_narrows_no_interval():
    doubled = metric_intervals(np.tile(ERRORS, 2), np.tile(ONE_EYE_EACH, 2), 0.95)[0]
    for name, interval in metric_intervals(ERRORS, ONE_EYE_EACH, 0.95)[0].items():
        assert doubled[name] == pytest.approx(interval, abs=0.003)


def test_fellow_eyes_raise_no_false_alarms():
    rates = np.mean([rejections(seed, correlation=0.8, patients=40) for seed in range(250)], axis=0)
    assert max(rates) < 0.09, dict(zip(TESTS, rates, strict=True))


def test_the_simulated_errors_have_the_stated_correlations():
    errors, _ = paired_errors(np.random.default_rng(0), 20_000, 0.5)
    assert np.corrcoef(errors[0, ::2], errors[0, 1::2])[0, 1] == pytest.approx(0.5, abs=0.02)
    assert np.corrcoef(errors)[0, 1] == pytest.approx(0.8, abs=0.02)
