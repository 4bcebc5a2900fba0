import numpy as np
import pytest
from scipy import stats

from iolopt.stats import metrics
from iolopt.stats.patients import folds_by_patient, mean_by_patient, one_eye_per_patient, resample_patients
from iolopt.stats.student import critical_t, two_sided_p

RNG = np.random.default_rng(1)
VALUES = RNG.normal(0.1, 0.4, 41)
PATIENT = np.sort(np.arange(41) % 25)


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 19, 200, 5001, 400_000])
def test_students_t_matches_scipy(degrees):
    for t in (0, -0.3, 2, 4.5, 9, 30):
        assert two_sided_p(t, degrees) == pytest.approx(2 * stats.t.sf(abs(t), degrees), rel=1e-7, abs=0)
    for level in (0.5, 0.9, 0.999):
        assert critical_t(level, degrees) == pytest.approx(stats.t.ppf((1 + level) / 2, degrees), rel=1e-7)


def test_a_summary_worked_by_hand():
    summary = metrics.summarise(np.array([-0.5, 0.25, 0.75, 1.5]))
    assert (summary.mean, summary.median, summary.mae, summary.medae, summary.max) == (0.5, 0.5, 0.75, 0.625, 1.5)
    assert summary.sd == pytest.approx((2.125 / 3) ** 0.5)
    assert summary.rms == pytest.approx((3.125 / 4) ** 0.5)
    assert summary.within == {"0.25": 0.25, "0.5": 0.5, "0.75": 0.75, "1": 0.75, "2": 1}


def test_quantiles_match_numpy():
    shares = [0, 0.025, 0.31, 0.5, 1]
    assert metrics.quantiles(VALUES, *shares) == pytest.approx(np.quantile(VALUES, shares))


def test_with_one_eye_each_the_mean_has_the_usual_t_test():
    estimate, expected = mean_by_patient(VALUES, np.arange(41)), stats.ttest_1samp(VALUES, 0)
    assert estimate.p() == pytest.approx(expected.pvalue)
    assert estimate.interval(0.9) == pytest.approx(expected.confidence_interval(0.9))


def test_with_fellow_eyes_the_error_comes_from_leaving_patients_out():
    means = [VALUES[patient != PATIENT].mean() for patient in range(25)]
    estimate = mean_by_patient(VALUES, PATIENT)
    assert (estimate.se, estimate.degrees) == (pytest.approx(np.sqrt(24 * np.var(means))), 24)


def test_patients_stay_whole():
    folds = folds_by_patient(PATIENT, 5, RNG)
    assert np.bincount([fold for _, fold in set(zip(PATIENT, folds, strict=True))]).tolist() == [5] * 5
    assert PATIENT[one_eye_per_patient(PATIENT, RNG)].tolist() == list(range(25))
    counts = resample_patients(25, 4000, RNG)
    assert (counts.sum(axis=1) == 25).all()
    assert (counts == 0).mean() == pytest.approx((24 / 25) ** 25, abs=0.01)
