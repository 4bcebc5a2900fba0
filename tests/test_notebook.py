"""The Python API as a notebook uses it."""

import numpy as np
import pandas as pd
import pytest

import iolopt as api
from tests.support import clinic_frame

FRAME = clinic_frame(90).assign(**{"Pupil (mm)": np.tile([3.0, 4.5, 6.0], 30), "Origin": ["north", "south"] * 45})


def regression(eyes, constants):
    extra = constants["pupil"] * eyes.columns["Pupil (mm)"] + 0.25 * (eyes.columns["Origin"] == "south")
    return (constants["A"] - 2.5 * eyes.al - 0.9 * eyes.k - eyes.iol_power) / 1.5 + extra


MINE = api.black_box("Mine", regression, {"A": (110, 125), "pupil": (-1, 1)}, columns=["Pupil (mm)", "Origin"])


def by_hand(frame, a, pupil):
    k = 675 / (frame.r1 + frame.r2)
    extra = pupil * frame["Pupil (mm)"] + 0.25 * (frame.Origin == "south")
    return (a - 2.5 * frame.al - 0.9 * k - frame.iol_power) / 1.5 + extra


def test_a_black_box_sees_any_column_and_predicts(tmp_path):
    past = FRAME.assign(seq=by_hand(FRAME, 118.5, -0.1) + np.tile([0.3, 0.3, 0.3, -0.3, -0.3, -0.3], 15))
    past.loc[3, "Pupil (mm)"] = np.nan
    run = api.optimise(past, formulas=[MINE], keep_gross_errors=True, confirm=["scatter", "sign"])
    assert run.results[0].constants["pupil"] == pytest.approx(-0.1, abs=0.07)
    assert "'Pupil (mm)' is missing" in run.data.excluded[0].reason
    constants = run.results[0].recommended.constants
    new = FRAME[:6].drop(columns="seq").assign(target=-0.5)
    for source in (
        {"fitted": run},
        {"fitted": api.save(run, tmp_path / "run", ["json"]) / "report.json", "formulas": [MINE]},
        {"current": {"Mine": constants}, "formulas": [MINE]},
    ):
        planned = api.predict(new, **source)
        assert [eye.seq for eye in planned.predictions] == pytest.approx(by_hand(new, *constants.values()).tolist())
        exact = new.assign(iol_power=[eye.iol_power for eye in planned.predictions])
        assert by_hand(exact, *constants.values()).tolist() == pytest.approx([-0.5] * 6)
        assert "Mine" in planned._repr_html_()
    with pytest.raises(api.InputError, match="no column 'Origin'"):
        api.predict(new.drop(columns="Origin"), fitted=run)


@pytest.mark.parametrize("job", ["check", "optimise", "audit", "bootstrap", "compare"])
def test_a_result_is_short_to_print_and_has_its_tables(job):
    run = getattr(api, job)(FRAME.assign(lens="<b>X</b>", target=-0.25))
    assert len(repr(run)) < 200
    assert "<table" in run._repr_html_()
    assert "<b>" not in run._repr_html_()
    tables, folder = run.tables(), api.save(run, "out", ["csv"])
    for path in folder.glob("*.csv"):
        assert tables[path.stem].shape == pd.read_csv(path).shape


def test_a_commands_own_settings_are_keywords():
    assert api.bootstrap(FRAME, formulas="srkt", resamples=50).results[0].bootstrap.resamples == 50
    assert api.elp_ml(FRAME, formulas="srkt", folds=2, elp={"learning_curve": False}).settings.elp.folds == 2


@pytest.mark.parametrize(
    ("job", "keyword"),
    [
        ("optimise", {"bootstrap": {"resamples": 50}}),
        ("optimise", {"alarms": {"fail_on": ["change"]}}),
        ("bootstrap", {"compare": {"folds": 3}}),
        ("check", {"objective": "mae"}),
        ("audit", {"pool": ["lens"]}),
        ("elp_ml", {"cluster": "Origin"}),
        ("predict", {"solver": "pso"}),
    ],
)
def test_a_keyword_that_would_be_ignored_is_an_error_and_no_error_in_a_configuration(job, keyword):
    frame, common = FRAME.assign(target=-0.25), {"formulas": ["srkt"], "current": {"srkt": {"A": 119}}}
    with pytest.raises(api.InputError, match=f"would ignore '{next(iter(keyword))}'"):
        getattr(api, job)(frame, common, **keyword)
    assert getattr(api, job)(frame, common | keyword).data.used
