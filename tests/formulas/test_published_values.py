"""The formulas against numbers from outside this code."""

from dataclasses import replace

import numpy as np
import pytest

from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.simulation import PAPER_HAIGIS, Calculator, Clinic
from validation.formulas import castrop_example, difference, one_eye, vectors


@pytest.mark.parametrize("row", vectors(), ids=lambda row: f"{row['formula']}-{row['al']}")
def test_a_separate_implementation_agrees_to_its_printed_precision(row):
    assert abs(difference(row)) <= 5.01e-7


def test_the_castrop_authors_worked_example():
    assert castrop_example() == pytest.approx(20.60, abs=0.005)


def test_a_known_back_calculated_position():
    optics = FORMULAS["haigis"].optics(one_eye(al=24.0, r1=7.5, r2=7.5, iol_power=21.0))
    assert optics.position_for(np.array([-2.0]))[0] == pytest.approx(5.461457, abs=5e-7)


@pytest.mark.parametrize(
    "published",
    [
        Calculator("srkt", {"A": 119.26}),
        Calculator("hofferq", {"pACD": 5.736}),
        Calculator("holladay1", {"SF": 1.969}),
        Calculator("haigis", PAPER_HAIGIS),
    ],
    ids=lambda calculator: calculator.formula,
)
def test_published_constants_predict_the_papers_mean_refraction(published):
    # The powers have the paper's mean, so that no formula under test has chosen them for a target.
    eyes = Clinic().simulate(20_000, 5)
    eyes = replace(eyes, iol_power=eyes.iol_power - eyes.iol_power.mean() + 20.62)
    assert published.refraction(eyes).mean() == pytest.approx(-0.56, abs=0.05)


def test_haigis_a0_is_haigis_with_the_standard_slopes():
    eyes = Clinic().simulate(30, 1)
    three = Calculator("haigis", {"a0": 1.3, "a1": 0.4, "a2": 0.1}).refraction(eyes)
    assert Calculator("haigis-a0", {"a0": 1.3}).refraction(eyes) == pytest.approx(three, abs=1e-12)


def test_a_sum_of_segments_length_skips_cookes_correction():
    eyes = Clinic().simulate(30, 1)
    summed = replace(eyes, al=1.23853 + 0.95855 * eyes.al - 0.05467 * eyes.lt, sum_of_segments=np.full(30, True))
    castrop = Calculator("castrop", {"C": 0.4, "H": 0, "R": 0.1})
    assert castrop.refraction(summed) == pytest.approx(castrop.refraction(eyes), abs=1e-12)


def test_hoffer_q_takes_23_mm_as_short_and_srkt_takes_24_2_as_uncorrected():
    for name, constants, length in (("hofferq", {"pACD": 5.6}, 23.0), ("srkt", {"A": 119}, 24.2)):
        at, below = (
            Calculator(name, constants).refraction(one_eye(al=al, r1=7.7, r2=7.7, iol_power=22.0))
            for al in (length, length - 1e-9)
        )
        assert at == pytest.approx(below, abs=1e-7)


def test_srkt_counts_the_eyes_that_calculators_disagree_on():
    # At AL 28, r 6.85 the width is 14.6 mm, wider than the cornea, so the height is the whole radius.
    radii = np.array([6.85, 7.75])
    eyes = Eyes.of(2, al=np.array([28.0, 23.5]), r1=radii, r2=radii)
    (note,) = FORMULAS["srkt"].notes(eyes)
    assert (note.disputed, note.eyes) == (1, 2)
