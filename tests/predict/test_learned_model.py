import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from iolopt import InputError, elp_ml, predict
from iolopt.jobs.sample import sheet_columns
from iolopt.simulation import Clinic, anatomical_position
from tests.support import ROOT, codes, refusal, saved, written

STEPPED = Clinic(position=lambda eyes: anatomical_position(eyes) + 0.8 * (eyes.wtw > 11.8))
QUICK = {"folds": 2, "learning_curve": False}


def frame_of(eyes):
    return pd.DataFrame(sheet_columns(eyes)).drop(columns="seq")


@pytest.fixture(scope="module")
def past():
    return replace(STEPPED.simulate(1050, 1), female=np.full(1050, np.nan))


@pytest.fixture(scope="module")
def run(past):
    run = elp_ml(past, formulas=["srkt", "castrop"], keep_gross_errors=True, elp=QUICK)
    run = replace(run, results=[replace(result, recommended="direct") for result in run.results])
    assert all(result.learned.position.correction.trees for result in run.model.results)
    return run


@pytest.fixture
def typical(past):
    """One eye that lies well within every range."""
    return frame_of(past).iloc[[0]].assign(al=24, r1=7.85, r2=7.7, rp1=6.6, rp2=6.45, acd=3.2, iol_power=20.5)


def test_a_reloaded_model_predicts_exactly_as_before(run):
    new = STEPPED.simulate(300, 2)
    assert predict(new, fitted=run.save_model()).predictions == predict(new, fitted=run).predictions


@pytest.mark.parametrize("arm", ["formula_lr", "ml_lr", "formula_ml_lr", "direct"])
def test_every_arm_can_be_saved_and_gives_its_training_errors(run, past, arm):
    chosen = replace(run, results=[replace(result, recommended=arm) for result in run.results])
    predictions = predict(past, fitted=chosen.save_model()).predictions
    for result in run.results:
        own = [eye for eye in predictions if eye.formula == result.formula]
        assert {eye.arm for eye in own} == {arm}
        assert past.seq - [eye.seq for eye in own] == pytest.approx(
            result.trial.training.errors[arm][result.trial.training.eyes.as_read()], abs=1e-9
        )


def test_the_model_is_near_the_truth_on_new_eyes(run):
    new = STEPPED.simulate(500, 2)
    found = [eye.seq for eye in predict(new, fitted=run, formulas=["srkt"]).predictions]
    plain = [eye.seq for eye in predict(new, current={"srkt": run.results[0].constants}).predictions]
    truth = STEPPED.expected_refraction(new)
    assert np.abs(found - truth).mean() < 0.4 * np.abs(plain - truth).mean()


def test_the_power_for_a_target_gives_that_target(run):
    new = STEPPED.simulate(50, 2)
    power = [eye.iol_power for eye in predict(new, fitted=run, formulas=["castrop"]).predictions]
    again = predict(replace(new, iol_power=np.array(power)), fitted=run, formulas=["castrop"]).predictions
    assert [eye.seq for eye in again] == pytest.approx(new.target.tolist(), abs=1e-9)


def test_beyond_its_range_an_input_is_flagged_and_counts_as_at_the_edge(run, past, typical):
    eyes = (typical.assign(wtw=wtw) for wtw in (past.wtw.max(), 14.5))
    (edge,), (beyond,) = (predict(eye, fitted=run, formulas=["srkt"]).predictions for eye in eyes)
    assert "outside-range" not in codes(edge.findings)
    assert (beyond.arm, beyond.seq, beyond.iol_power) == ("direct", edge.seq, edge.iol_power)
    assert beyond.flags[0].startswith("WTW 14.5 is outside the fitted range")


@pytest.mark.parametrize("column", ["wtw", "cct", "acd", "lt"])
def test_trees_make_no_step(run, past, typical, column):
    values = past.measure(column)
    line = np.linspace(values.min() - values.std() / 2, values.max() + values.std() / 2, 2000)
    eyes = typical.iloc[[0] * len(line)].drop(columns="patient").assign(**{column: line})
    found = [eye.seq for eye in predict(eyes, fitted=run, formulas=["srkt"]).predictions]
    assert len(found) == len(line)
    assert np.abs(np.diff(found)).max() < 0.01


def test_a_missing_input_is_refused_by_name(run, typical):
    assert "WTW (column wtw)" in refusal("predict", saved(typical.drop(columns="wtw")), "--from", run.save_model())
    found = predict(pd.concat([typical, typical.assign(wtw=np.nan, patient="another")]), fitted=run)
    assert {eye.row for eye in found.predictions} == {2}
    assert [(row.row, row.formulas, row.reason) for row in found.data.excluded] == [(3, None, "WTW is missing")]


def test_an_input_that_many_training_eyes_lacked_is_estimated(typical):
    eyes = Clinic().simulate(300, 1)
    run = elp_ml(
        replace(eyes, wtw=np.where(eyes.row % 3, eyes.wtw, np.nan)),
        formulas=["srkt"],
        elp=QUICK | {"inputs": ["acd", "lt", "wtw"]},
    )
    (eye,) = predict(typical.drop(columns="wtw"), fitted=run).predictions
    assert (eye.arm != "original", eye.flags) == (True, ["WTW is missing, and was estimated."])


def test_a_model_on_a_given_elp_ml_needs_that_column(typical):
    eyes = Clinic().simulate(300, 1)
    run = elp_ml(replace(eyes, elp_ml=anatomical_position(eyes)), formulas=["srkt"], elp=QUICK)
    with pytest.raises(InputError, match="column elp_ml"):
        predict(typical, fitted=run)


def test_the_model_records_the_lens_and_the_ranges_and_holds_no_rows(run, past):
    model = json.loads(run.save_model().read_text(encoding="utf-8"))
    srkt = model["results"][0]
    assert (model["format_version"], srkt["group"], srkt["learned"]["arm"]) == (1, {"lens": "SYNTHETIC"}, "direct")
    assert srkt["ranges"]["wtw"] == [past.wtw.min(), past.wtw.max()]

    def numbers(value):
        if isinstance(value, dict | list):
            return [
                number for item in (value.values() if isinstance(value, dict) else value) for number in numbers(item)
            ]
        return [value]

    assert not set(numbers(srkt["learned"])) & set(past.al)


def test_a_model_survives_another_layout(run, typical):
    text = json.dumps(json.loads(run.model.text()), sort_keys=True, separators=(",", ":")).replace(".0,", ",")
    Path("model.json").write_text(text, encoding="utf-8-sig")
    assert predict(typical, fitted="model.json").predictions == predict(typical, fitted=run).predictions


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace('"c1": 1.0', '"c1": 1.1'), "checksum"),
        (lambda text: text.replace('"c1": 1.0', '"c1": NaN'), "damaged"),
        (lambda text: text.replace('"sha256"', '"sha"'), "checksum"),
        (lambda text: text.replace("SYNTHETIC", "XY1"), "checksum"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "Upgrade iolopt"),
    ],
)
def test_a_damaged_model_is_refused(run, typical, damage, message):
    assert message in refusal("predict", saved(typical), "--from", written(damage(run.model.text()), "model.json"))


def test_the_report_of_elp_ml_points_to_the_model(run, typical):
    report = written(json.dumps(run.to_dict()), "report.json")
    assert "model.json beside it" in refusal("predict", saved(typical), "--from", report)


def test_predicting_does_not_import_scikit_learn(run, typical):
    command = [sys.executable, "-X", "importtime", "-m", "iolopt", "predict", saved(typical), "--json"]
    done = subprocess.run(
        [*command, "--from", run.save_model()], env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True
    )
    assert json.loads(done.stdout)["predictions"][0]["arm"] == "direct"
    assert b"numpy" in done.stderr
    assert b"sklearn" not in done.stderr
