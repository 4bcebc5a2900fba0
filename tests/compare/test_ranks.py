from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from iolopt.stats.adjust import bonferroni, holm, hommel
from iolopt.stats.chi_square import chi_square_p
from iolopt.stats.ranks import friedman, wilcoxon
from tests.support import VECTORS

ABSOLUTE = pd.read_csv(VECTORS / "paired_errors.csv").abs().to_numpy().T
FROM_R = dict(list(pd.read_csv(VECTORS / "paired_tests.csv").groupby("metric")))
ONE_EYE_EACH = np.arange(200)


def test_friedman_matches_r():
    expected = FROM_R["Friedman_AE"].iloc[0]
    assert friedman(ABSOLUTE, ONE_EYE_EACH) == pytest.approx((expected.stat, expected.p), rel=1e-9)


def test_wilcoxon_matches_r():
    p = [wilcoxon(x - y, ONE_EYE_EACH) for x, y in combinations(ABSOLUTE, 2)]
    assert p == pytest.approx(FROM_R["Wilcoxon_AE_bonferroni"].p.tolist(), rel=1e-9)


def test_a_copy_of_each_eye_as_its_fellow_adds_no_evidence():
    doubled, patient = np.tile(ABSOLUTE, 2), np.tile(ONE_EYE_EACH, 2)
    assert friedman(doubled, patient) == pytest.approx(friedman(ABSOLUTE, ONE_EYE_EACH))
    alone = wilcoxon(ABSOLUTE[0] - ABSOLUTE[1], ONE_EYE_EACH)
    assert wilcoxon(doubled[0] - doubled[1], patient) == pytest.approx(alone, rel=0.02)


def test_identical_methods_do_not_differ():
    assert friedman(np.array([ABSOLUTE[0], ABSOLUTE[0] + 1e-14]), ONE_EYE_EACH) == (0, 1)
    assert wilcoxon(np.full(200, 1e-14), ONE_EYE_EACH) == 1


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 9, 30])
def test_chi_square_matches_scipy(degrees):
    statistics = [0, 1e-6, 0.5, 4, 25, 900]
    expected = stats.chi2.sf(statistics, degrees)
    assert [chi_square_p(value, degrees) for value in statistics] == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("adjust", "metrics"),
    [
        (hommel, ["SD", "RMSAE", "MAE", "ME", "MedAE"]),
        (holm, ["within0.25", "within0.5", "within0.75", "within1"]),
        (bonferroni, ["Wilcoxon_AE_bonferroni"]),
    ],
)
def test_adjustments_match_r(adjust, metrics):
    for metric in metrics:
        assert adjust(FROM_R[metric].p.to_numpy()) == pytest.approx(FROM_R[metric].p_adj.to_numpy())


@given(st.lists(st.floats(0, 1) | st.sampled_from([0.01, 0.04]), max_size=6))
def test_hommel_is_the_closure_of_simes(p):
    def simes(family):
        return min(len(family) * value / rank for rank, value in enumerate(sorted(p[i] for i in family), 1))

    families = [family for size in range(1, len(p) + 1) for family in combinations(range(len(p)), size)]
    expected = [max(simes(family) for family in families if test in family) for test in range(len(p))]
    assert hommel(np.array(p)).tolist() == pytest.approx(expected)
