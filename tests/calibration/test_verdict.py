"""The limits of keep or change, on errors that are made to lie just either side of each."""

from math import ceil

import numpy as np
import pytest
from scipy import stats

from iolopt.calibration.verdict import Contrast, for_few_eyes, keep_or_change, reasons_to_withhold
from iolopt.eyes import Eyes
from iolopt.settings import Settings
from iolopt.wording.phrases import direction
from iolopt.wording.verdict import advice_sentence


def errors(mean, scatter=0.01):
    return mean + np.tile([-scatter, scatter], 20)


def judged(now, new, bend=0.0, al=23.5):
    return keep_or_change(Contrast(Eyes.of(40, al=np.broadcast_to(al, 40)), now, new, bend), Settings())


def verdict(*arguments, **keywords):
    return judged(*arguments, **keywords)[0]


def said(*arguments, **keywords):
    verdict, findings = judged(*arguments, **keywords)
    return advice_sentence(verdict, "A = 118.60", "A = 119.00", findings, Settings())


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("now", "new", "words"),
    [(0.124, 0, "under the 0.125 D"), (0.126, 0, "Change"), (0.3, 0.24, "leave most"), (0.3, 0.235, "Change")],
)
def test_a_change_needs_an_eighth_of_a_dioptre_and_must_remove_half_of_that(now, new, words, sign):
    assert words in said(errors(sign * now), errors(sign * new))


@pytest.mark.parametrize(("p", "advice"), [(0.049, "change"), (0.051, "keep")])
def test_a_change_needs_p_under_5_per_cent(p, advice):
    assert verdict(errors(stats.t.isf(p / 2, 39) / 39**0.5, 1), errors(0, 0.9)).advice == advice


@pytest.mark.parametrize(("left", "advice"), [(0.0, "change"), (0.05, "keep")])
def test_the_part_that_new_constants_remove_must_itself_be_beyond_chance(left, advice):
    assert verdict(errors(0.34, 1), errors(left, 0.9)).advice == advice


@pytest.mark.parametrize(("p", "advice"), [(0.024, "change"), (0.026, "keep")])
def test_a_change_for_under_40_eyes_needs_half_of_that(p, advice):
    now, new = errors(stats.t.isf(p / 2, 37) / 37**0.5, 1)[:38], errors(0, 0.9)[:38]
    assert keep_or_change(Contrast(Eyes.of(38), now, new, 0), Settings())[0].advice == advice


def test_the_sentence_of_a_change_worked_by_hand():
    # The standard error is 0.24 / √39, and t is 2.023.
    assert said(errors(0.3, 0.24), np.tile([0.55, -0.15, -0.2, -0.2], 10)) == (
        "Change to A = 119.00. With today's constants, eyes end 0.30 D more hyperopic than predicted "
        "(95 % interval +0.22 to +0.38 D, 40 eyes). On new patients, a change should take the mean absolute error "
        "from 0.30 to 0.28 D, and the eyes within 0.5 D from 50 to 75 %."
    )
    assert (direction(-0.0055), direction(0.0045)) == ("0.01 D more myopic", "neither more hyperopic nor more myopic")


@pytest.mark.parametrize(("gain", "nothing"), [(0.0045, True), (0.0055, False)])
def test_a_gain_that_rounds_to_zero_is_none(gain, nothing):
    assert ("gain nothing" in said(errors(0, 0.3), errors(0, 0.3 - gain))) == nothing


def test_more_eyes_are_asked_for_only_where_they_are_needed():
    needed = ceil((stats.norm.ppf(0.975) * errors(0, 0.5).std(ddof=1) / 0.1) ** 2)
    assert f"About {needed} eyes" in said(errors(0, 0.5), errors(0, 0.5))
    precise = verdict(errors(0), errors(0))
    assert (precise.eyes_needed, "About" in said(errors(0), errors(0))) == (20, False)


@pytest.mark.parametrize(("automatic", "patients", "reasons"), [(4, 10, 0), (5, 10, 1), (4, 9, 1)])
def test_advice_needs_ten_patients_and_at_most_a_tenth_of_automatic_refractions(automatic, patients, reasons):
    eyes = Eyes.of(40, automatic_refraction=np.arange(40) < automatic, patient=np.arange(40) % patients)
    assert len(reasons_to_withhold(eyes, Settings())) == reasons


@pytest.mark.parametrize(
    ("bend", "new", "advice"),
    [
        (0.126, errors(0, 0.3), "change"),
        (0.124, errors(0, 0.3), "keep"),
        (0.3, np.tile([0.1, -0.1, 0.66, -0.66], 10), "keep"),
    ],
)
def test_new_slopes_must_matter_and_clearly_do_better(bend, new, advice):
    assert verdict(errors(0, 0.4), new, bend).advice == advice


def test_an_offset_that_comes_from_long_eyes_is_named_and_is_no_reason_to_change():
    long = np.arange(40) < 8
    now = errors(0, 0.1) + 1.0 * long
    found, (finding,) = judged(now, now - 0.2, al=np.where(long, 28, 23.5))
    assert (found.advice, found.offset.p < 0.01) == ("keep", True)
    assert (finding.code, finding.which, finding.dioptres) == ("offset-from-lengths", "long", pytest.approx(1))
    assert "comes from long eyes" in said(now, now - 0.2, al=np.where(long, 28, 23.5))


@pytest.mark.parametrize(
    ("eyes", "offset", "clear"), [(2, 2.0, False), (4, 1.0, True), (4, 0.6, False), (12, 0.5, True)]
)
def test_a_few_eyes_that_happen_to_agree_are_judged_by_the_usual_scatter(eyes, offset, clear):
    _, findings = for_few_eyes(Eyes.of(eyes), errors(offset)[:eyes], Settings())
    assert [finding.code for finding in findings] == ["clear-offset"] * clear
