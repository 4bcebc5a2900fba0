"""Every command rests on the same constants, and following the advice settles them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import iolopt as api
from iolopt.simulation import Clinic
from tests.support import clinic_frame, codes, iolopt, saved, written
from validation.following import follow

QUICK = {"bootstrap": {"resamples": 10}, "elp": {"folds": 2, "learning_curve": False}, "compare": {"resamples": 199}}


@settings(max_examples=8)
@given(
    eyes=st.sampled_from([15, 30, 160]),
    step=st.sampled_from([0, 0.75]),
    objective=st.sampled_from(["rms", "mae"]),
    current=st.sampled_from([{}, {"haigis": {"a0": -0.7, "a1": 0.34, "a2": 0.2}}]),
    seed=st.integers(0, 1000),
)
def test_every_command_gives_the_same_constants_to_enter(eyes, step, objective, current, seed):
    cohort = Clinic().simulate(eyes, seed)
    cohort = replace(
        cohort, seq=cohort.seq + step * (cohort.row > eyes / 2), acd=np.where(cohort.row == 5, np.nan, cohort.acd)
    )
    config = QUICK | {"formulas": ["srkt", "haigis"], "objective": objective, "current": current}
    run, learned = api.optimise(cohort, config), api.elp_ml(cohort, config)
    expected = [result.recommended for result in run.results]
    assert [result.recommended for result in api.bootstrap(cohort, config).results] == expected
    assert [result.recommended for result in api.compare(cohort, config).results] == expected
    assert [result.to_enter for result in learned.results] == expected
    if all(expected):
        entered = {result.formula: result.recommended.constants for result in run.results}
        for fitted in (run, learned):
            for used in api.predict(cohort, fitted=fitted).constants:
                assert used.arm != "original" or used.constants == entered[used.formula]


@pytest.mark.parametrize("job", [api.optimise, api.bootstrap, api.compare, api.elp_ml])
def test_every_command_sees_a_drift(job):
    eyes = Clinic().simulate(300, 1)
    (result,) = job(replace(eyes, seq=eyes.seq + 0.6 * (eyes.row > 200)), QUICK, formulas=["haigis"]).results
    assert "drifted" in codes(result.findings)
    assert len(result.flags) == len(result.findings)
    if job is api.elp_ml:
        assert result.eyes == pytest.approx(100, abs=10)
    else:
        assert result.rounded is None


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("formula", "habit"),
    [
        ("haigis", "published"),
        ("srkt", "published"),
        ("srkt", "biometry dates"),
        ("holladay1", "surgery dates"),
        ("srkt", "constant_used"),
    ],
)
def test_following_the_advice_settles_the_constants(formula, habit, seed):
    offsets = follow(formula, habit, 0.5 * (-1) ** seed, seed)
    assert 2 <= len(offsets) <= 4
    assert abs(offsets[-1]) < 0.16


@pytest.mark.parametrize(("habit", "changes"), [("nothing", 0), ("made_with alone", 1)])
def test_a_clinic_that_keeps_no_history_never_takes_a_step_twice(habit, changes):
    assert len(follow("srkt", habit, 0.5, 0)) == 1 + changes


def test_one_configuration_serves_every_command():
    past = clinic_frame(80).rename(columns={"seq": "Result"}).assign(Notes="", Plan=-0.25)
    config = written(
        "since: 2025-02\ncolumns: {seq: Result}\nignore: [Notes]\nsheet: [Sheet1]\npredictions: "
        "[Plan]\nformulas: [srkt]\n"
        "exclude: {row: [2], surgeon: [Surgeon A]}\ngroup_by: [sex]\ncurrent: {srkt: {A: 119.2}}\n"
        "alarms: {fail_on: [change, drift]}\nelp: {folds: 2, learning_curve: false}"
    )
    for command in ("check", "optimise", "bootstrap", "compare", "elp-ml"):
        report = iolopt(command, saved(past, "past.xlsx"), "-c", config, "--json").json
        assert "nothing-to-watch" not in codes(report["findings"])
    past[["al", "r1", "r2", "target"]].head(3).to_excel("new.xlsx", sheet_name="Monday", index=False)
    report = iolopt("predict", "new.xlsx", "-c", config, "--json").json
    assert ([eye["row"] for eye in report["predictions"]], report["data"]["warnings"]) == ([2, 3, 4], [])
    assert iolopt("predict", "new.xlsx", "-c", config, "--column", "al=Length").status == 2


def test_a_column_without_a_usable_eye_since_a_step_gives_no_constant():
    """This clinic meets a chance step just after it has changed its constant, and dates only its surgeries."""
    assert max(map(abs, follow("srkt", "surgery dates", 0.4, 40, months=12)[1:])) < 0.2
