"""Intervals, flags and second eyes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import iolopt as api
from iolopt.jobs.sample import sheet_columns
from iolopt.simulation import Calculator, Clinic
from iolopt.simulation.traced import Implant, TracedClinic
from tests.support import CASES, codes, iolopt, refusal, saved

TWO_LENSES = TracedClinic((Implant(name="Large", share=0.96), Implant(name="Small", share=0.04)), myopic=True)
EYE = {"al": 23.8, "r1": 7.8, "r2": 7.7, "acd": 3.15, "lt": 4.6, "cct": 0.555, "wtw": 11.8, "target": -0.25}
SRKT = {"srkt": {"A": 119.0}}


@pytest.fixture(scope="module")
def past():
    return replace(TWO_LENSES.simulate(700, 1), female=np.full(700, np.nan))


@pytest.fixture(scope="module")
def model(past):
    return api.elp_ml(past, formulas=["clinic", "srkt", "haigis"], elp={"folds": 3, "learning_curve": False})


def planned(fitted, *changes, **options):
    frame = pd.DataFrame([EYE | {"lens": "Large"} | change for change in changes])
    return api.predict(frame, fitted=fitted, **options).predictions


def width(eye):
    return eye.interval[1] - eye.interval[0]


@pytest.mark.parametrize("level", [0.95, 0.8])
def test_intervals_hold_their_share_of_new_eyes(model, past, level):
    new = TWO_LENSES.simulate(2000, 2)
    reached = dict(zip(new.row.tolist(), new.seq.tolist(), strict=True))
    for fitted in (model, api.optimise(past, formulas=["holladay1"])):
        frame = pd.DataFrame(
            (eye.formula, eye.interval[0] <= reached[eye.row] <= eye.interval[1])
            for eye in api.predict(new, fitted=fitted, level=level).predictions
        )
        assert frame.groupby(0)[1].mean().tolist() == pytest.approx([level] * frame[0].nunique(), abs=(1 - level) / 2.5)


@pytest.mark.parametrize(
    "change", [{"al": 21.0, "acd": 2.7}, {"lens": "Small"}, {"acd": 4.0, "lt": 5.4}, {"acd": None}]
)
def test_an_interval_is_wider_for_a_short_eye_a_small_lens_unusual_biometry_and_a_gap(model, change):
    usual, other = planned(model, {}, change, formulas=["clinic"])
    assert width(other) > 1.015 * width(usual)


def test_without_past_eyes_there_is_no_interval():
    (eye,) = api.predict(pd.DataFrame([EYE]), current=SRKT).predictions
    assert (eye.interval, eye.lenses[0].interval, eye.flags) == (None, None, [])


RANGES = {"al": (19, 35), "r1": (6.5, 9.5), "acd": (1.8, 5), "lt": (3, 6.5), "cct": (0.4, 0.75), "wtw": (10, 14)}


@settings(max_examples=18)
@given(column=st.sampled_from(list(RANGES)), where=st.fixed_dictionaries(dict.fromkeys(RANGES, st.floats(0.2, 0.8))))
def test_no_prediction_or_interval_jumps(model, column, where):
    eye = {name: low + where[name] * (high - low) for name, (low, high) in RANGES.items()} | {"iol_power": 20.0}
    line = np.linspace(*RANGES[column], 300)
    found = planned(model, *(eye | {column: value} for value in line), formulas=["clinic", "haigis"])
    values = np.array([[it.seq, 0.7 * it.iol_power, *it.interval] for it in found]).reshape(len(line), 2, 4)
    # A jump shows as a step that lies outside those on either side of it, as a kink's does not.
    steps = np.diff(values, axis=0)
    assert np.abs(steps[1:-1] - np.median([steps[:-2], steps[1:-1], steps[2:]], axis=0)).max() < 0.01


def test_an_eye_far_from_all_past_ones_is_flagged_though_each_measure_is_in_range(model):
    (eye,) = planned(model, {"acd": 4.0, "lt": 5.6}, formulas=["clinic"])
    assert codes(eye.findings) == ["far-from-past"]


def test_given_constants_are_flagged_where_formulas_disagree():
    eyes = pd.DataFrame([EYE | {"al": al} for al in (20.5, 23.0, 25.5, 29.0)])
    found = api.predict(eyes, current={"holladay1": {"SF": 2.0}}).predictions
    assert [codes(eye.findings) for eye in found] == [["formulas-disagree"], [], [], ["formulas-disagree"]]
    apart = api.predict(pd.DataFrame([EYE | {"iol_power": 21}]), current=SRKT | {"hofferq": {"pACD": 6.2}}).predictions
    assert apart[0].findings[0].dioptres == pytest.approx(apart[1].seq - apart[0].seq)


@pytest.mark.parametrize(
    ("change", "because"),
    [
        ({"al": 26.0, "r1": 8.79, "r2": 8.65}, ["flat"]),
        ({"al": 25.0, "r1": 7.0, "r2": 6.9}, ["steep"]),
        ({"rp1": 5.7, "rp2": 5.7}, ["back"]),
        ({"al": 26.0, "r1": 8.2, "r2": 8.1}, []),
    ],
)
def test_an_unnatural_cornea_is_flagged(change, because):
    (eye,) = api.predict(pd.DataFrame([EYE | change]), current=SRKT).predictions
    assert [it.because for it in eye.findings if it.code == "unnatural-cornea"] == because


def test_eyes_after_laser_surgery_are_refused_and_flagged_without_their_remarks():
    command = ["predict", CASES / "laser-plan.csv", "--constants", "A=119.29", "--keratometer-index", "1.3375"]
    assert "unsuitable eye or operation: 3" in refusal(*command)
    assert iolopt(*command, "--ignore", "Notes", "--quiet").out.count("flatter than is natural") == 3


@pytest.fixture(scope="module")
def pairs():
    """Past eyes that follow SRK/T, with errors that correlate at 0.5."""
    return pd.DataFrame(sheet_columns(Clinic(truth=Calculator("srkt", SRKT["srkt"])).simulate(1000, 1)))


def second_eye(pairs, error, first=None, second=None, **options):
    eye = EYE | {"iol_power": 20.5, "lens": "SYNTHETIC"}
    (plain,) = api.predict(pd.DataFrame([eye]), current=SRKT).predictions
    earlier = eye | {"patient": "00123", "eye": "OD", "seq": plain.seq + error, "surgery_date": "2026-01-10"}
    past = pd.concat([pairs.astype({"surgery_date": str}), pd.DataFrame([earlier | (first or {})])])
    new = pd.DataFrame([eye | {"patient": 123, "eye": "OS"} | (second or {})])
    source = options or {"current": SRKT}
    return plain, api.predict(new, past=past, **source).predictions[0]


def test_a_first_eye_refines_its_fellow_by_the_clinics_share(pairs):
    plain, eye = second_eye(pairs, 0.8)
    share = eye.first_eye.share
    assert (share, eye.first_eye.error, eye.first_eye.row) == (pytest.approx(0.5, abs=0.08), pytest.approx(0.8), 1002)
    assert (eye.unrefined.seq, eye.unrefined.iol_power, eye.flags) == (plain.seq, plain.iol_power, [])
    assert eye.seq == pytest.approx(plain.seq + 0.8 * share)
    assert eye.iol_power == pytest.approx(plain.iol_power + 0.8 * share / 0.68, abs=0.04)
    assert width(eye) == pytest.approx(width(eye.unrefined) * np.sqrt(1 - share**2))
    assert width(eye.unrefined) == pytest.approx(2 * 1.96 * 0.32, rel=0.07)


@pytest.mark.parametrize(
    ("error", "first", "second", "found"),
    [
        (4.0, {}, {}, ["first-eye-left-out"]),
        (0.8, {"notes": "sulcus IOL"}, {}, ["fellow-unsuitable"]),
        (0.8, {}, {"r1": 7.4, "r2": 7.4}, ["first-eye-unused"]),
        (0.8, {"lens": "Another"}, {}, ["first-eye-unused"]),
        (0.8, {}, {"eye": "OD"}, []),
        (0.8, {}, {"eye": "OD", "iol_power": None}, ["already-operated"]),
        (0.8, {}, {"lens": "New"}, ["first-eye-unused"]),
        (0.8, {}, {"patient": 124}, []),
        (0.8, {}, {"surgery_date": "2026-01-03"}, []),
    ],
)
def test_what_refines_nothing(pairs, error, first, second, found):
    _, eye = second_eye(pairs, error, first, second)
    assert (eye.first_eye, eye.unrefined, codes(eye.findings)) == (None, None, found)


def test_the_refinement_fades_out_as_the_first_eyes_error_nears_a_gross_one(pairs):
    shifts = [eye.seq - plain.seq for plain, eye in (second_eye(pairs[:200], error) for error in (1.2, 1.8, 2.48))]
    assert shifts[0] > shifts[1] > 0.02 > shifts[2] >= 0


def test_an_earlier_run_lends_its_share_to_a_lone_first_eye(pairs):
    fitted = api.optimise(pairs, formulas=["srkt"])
    assert second_eye(pairs[:0], 0.8, fitted=fitted)[1].first_eye.share == pytest.approx(0.5, abs=0.08)
    assert second_eye(pairs[:0], 0.8)[1].findings[0].because == "few-pairs"
    assert codes(second_eye(pairs[:0], 0.8, {"notes": "LASIK"}, fitted=fitted)[1].findings) == ["fellow-unsuitable"]


def test_a_first_eye_from_before_a_drift_refines_nothing(pairs):
    drifted = pairs.assign(seq=pairs.seq + 0.6 * (pairs.surgery_date.astype(str) > "2026-04-01"))
    fitted = api.optimise(drifted, formulas=["srkt"])
    before, since = (
        second_eye(drifted, 0, {"surgery_date": day}, fitted=fitted)[1] for day in ("2026-01-10", "2026-06-10")
    )
    assert (before.first_eye, before.findings[0].because) == (None, "before-change")
    assert since.first_eye.error == pytest.approx(-0.6, abs=0.06)


def test_wrong_constants_are_blamed_and_not_the_formula(pairs):
    _, eye = second_eye(pairs, 0, current={"srkt": {"A": 118.4}})
    assert codes(eye.findings) == ["constants-off"]
    assert eye.findings[0].dioptres == pytest.approx(0.5, abs=0.06)


def test_a_fault_in_the_past_data_is_named_as_such(pairs):
    with pytest.raises(api.InputError, match="In the data of 'past': No IOL power"):
        api.predict(pd.DataFrame([EYE]), current=SRKT, past=pairs.drop(columns="iol_power"))


def test_an_unproven_formula_of_the_clinic_is_flagged_where_it_leads(pairs):
    (eye,) = api.predict(pd.DataFrame([EYE]), fitted=api.elp_ml(pairs[:26], formulas=["clinic"])).predictions
    assert eye.follow
    assert "clinic-alone" in codes(eye.findings)


def test_the_view_goes_by_eye_and_holds_no_patient_number(model, past):
    frame = pd.DataFrame(sheet_columns(past)).assign(patient=lambda rows: rows.patient.astype(str) + "secret")
    first = frame.drop_duplicates("patient", keep=False).query("23 < al < 24 and lens == 'Large'")[:1]
    new = first.drop(columns=["seq", "iol_power", "surgery_date"]).replace({"OD": "OS", "OS": "OD"})
    run = iolopt("predict", saved(new, "new.csv"), "--from", model.save_model(), "--past", saved(frame), "-o", "out")
    order = [run.out.index(text) for text in ("Clinic formula: for", "Without the first eye", "SRK/T", "Haigis")]
    assert order == sorted(order)
    assert not any("secret" in path.read_text() for path in Path("out").glob("*.*"))
    assert (
        "need a column for the patient"
        in iolopt(
            "predict", saved(new.drop(columns="patient"), "new.csv"), "--from", "model.json", "--past", "eyes.csv"
        ).out
    )
