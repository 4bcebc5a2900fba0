from dataclasses import replace

import numpy as np
import pytest

import iolopt as api
from iolopt.cohort.load import load_cohort
from iolopt.settings import Settings
from iolopt.simulation import PAPER_HAIGIS, Calculator, Clinic
from tests.intake.forms import CLEAN, assert_same, changed, left_out, load
from tests.support import clinic_frame, iolopt, refusal, saved

LARGE = clinic_frame(200, seed=5)
USUAL = int(np.flatnonzero((CLEAN.target == 0) & CLEAN.iol_power.between(21, 24))[0])
MYOPIC = int(CLEAN.seq.idxmin())


@pytest.mark.parametrize(
    ("name", "position", "value", "hint"),
    [
        ("al", USUAL, 35, "AL 35 looks mistyped"),
        ("iol_power", USUAL, CLEAN.iol_power[USUAL] / 10, f"mistyped for {CLEAN.iol_power[USUAL]:g}"),
        ("iol_power", USUAL, CLEAN.iol_power[USUAL] - 10, "IOL power"),
        ("seq", USUAL, -7.5, "SEQ -7.50 looks mistyped"),
        ("seq", MYOPIC, -CLEAN.seq[MYOPIC], "looks reversed"),
        ("r1", USUAL, 5.2, "corneal radius"),
    ],
)
def test_a_gross_error_leaves_with_the_value_that_looks_mistyped(name, position, value, hint):
    frame = changed(CLEAN, name, {position: value})
    assert hint in left_out(frame, formulas=["srkt"])[position + 2]
    assert len(assert_same(frame, CLEAN.drop(position)).before_screening) == 60
    kept = iolopt("optimise", saved(frame), "--keep-gross-errors", "--json").json
    assert (kept["results"][0]["eyes"], kept["data"]["excluded"]) == (60, [])


def test_gross_errors_do_not_hide_each_other():
    frame = CLEAN.assign(iol_power=CLEAN.iol_power + 10 * (CLEAN.index % 4 == 0))
    assert list(left_out(frame)) == list(range(2, 62, 4))


def test_a_formula_s_weakness_in_short_eyes_is_no_error():
    truth = Calculator("haigis", {"a0": -5.5, "a1": 0.35, "a2": 0.4})
    eyes = Clinic(truth=truth).simulate(200, 1)
    eyes.al[:3], eyes.acd[:3] = 18, 2.2
    eyes.iol_power[:3] = truth.power(eyes)[:3].round()
    eyes.seq[:3] = truth.refraction(eyes)[:3]
    (result,) = api.optimise(eyes, formulas=["srkt"]).results
    assert result.eyes == 200
    assert np.abs(eyes.seq - Calculator("srkt", result.constants).refraction(eyes))[:3].min() > 2.5


def test_small_groups_with_unusual_lenses_are_screened_on_their_own():
    eyes = Clinic().simulate(66, 2)
    lens = np.array(["usual"] * 60 + ["one"] + ["two"] * 2 + ["three"] * 3, dtype=object)
    seq = np.where(
        lens == "usual",
        eyes.seq,
        eyes.seq - Calculator("srkt", {"A": 119}).refraction(eyes) + Calculator("srkt", {"A": 115.3}).refraction(eyes),
    )
    eyes = replace(eyes, seq=seq, labels={"lens": lens})
    assert not left_out(eyes)
    eyes.iol_power[[60, 61, 63]] -= 10
    assert list(left_out(eyes)) == [62, 63, 65]


def test_lenses_near_zero_power():
    clinic = Clinic()
    eyes = clinic.simulate(22, 4)
    eyes = replace(eyes, al=np.linspace(30, 33, 22), target=np.zeros(22))
    eyes = replace(eyes, iol_power=clinic.chooses_with.power(eyes).round())
    eyes = replace(eyes, seq=clinic.expected_refraction(eyes) + np.random.default_rng(0).normal(0.6, 0.4, 22))
    assert not left_out(eyes)
    eyes.iol_power[5] += 10
    assert list(left_out(eyes)) == [7]


def test_outcomes_and_predictions_alone_are_screened():
    frame = changed(CLEAN[["seq"]].assign(Kane=CLEAN.target - 0.1), "seq", {0: 9.0})
    cohort = load_cohort(frame, Settings(predictions=("Kane",)), needs=("seq",))
    assert [(row.row, row.cause) for row in cohort.ledger.excluded] == [(2, "gross error")]


PREDICTED = Calculator("haigis", PAPER_HAIGIS).refraction(Clinic().simulate(200, 5)).round(2)
FAULTS = {
    "target": LARGE.assign(seq=LARGE.target),
    "prediction": LARGE.assign(seq=PREDICTED),
    "scatter": LARGE.assign(seq=(-1.5 * (LARGE.al - 23.5) + np.random.default_rng(1).normal(0, 1.8, 200)).round(2)),
    "sign": LARGE.assign(seq=-LARGE.seq),
    "columns": LARGE.rename(columns={"acd": "lt", "lt": "acd"}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_of_the_whole_file_stops_the_run_until_it_is_confirmed(fault):
    assert f"--confirm {fault}." in refusal("optimise", saved(FAULTS[fault]))
    assert "--confirm" in refusal("optimise", saved(FAULTS[fault].drop(columns="target")), "--keep-gross-errors")
    assert len(load(FAULTS[fault], confirm=list(FAULTS)).eyes) > 100


def test_an_outcome_that_copies_another_column():
    assert "copy of 'Pre-op SE'" in refusal("optimise", saved(CLEAN.assign(**{"Pre-op SE": CLEAN.seq})))


def test_one_wrong_export_among_several_is_named():
    good, bad = saved(LARGE[:150], "good.csv"), saved(FAULTS["prediction"][150:], "bad.csv")
    assert "bad.csv: " in refusal("optimise", good, bad)
