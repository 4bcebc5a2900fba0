from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.formulas.anchored import anchored_formula
from iolopt.simulation import Calculator, Clinic


@st.composite
def cases(draw):
    """A formula's model of one eye, and constants. Powers run from negative through zero to very high."""
    formula = draw(st.sampled_from(list(FORMULAS.values())))
    ranges = {"r1": (6.8, 9), "r2": (6.8, 9), "acd": (2, 4.5), "lt": (3, 6), "cct": (0.45, 0.65), "r_back": (5.8, 7.2)}
    values = {name: draw(st.floats(*limits)) for name, limits in ranges.items()}
    values["iol_power"] = draw(st.sampled_from([-12, -0.5, 0, 0.5, 60]) | st.floats(-15, 60))
    values["al"] = draw(st.floats(-1, 1)) + np.interp(values["iol_power"], [-15, 0, 21, 60], [37, 31, 23.5, 16.5])
    eye = Eyes.of(1, **{name: np.array([float(value)]) for name, value in values.items()})
    nudges = np.array([draw(st.floats(-0.03, 0.03)) for _ in formula.constants])
    return formula, eye, formula.start + nudges


@given(cases())
def test_the_power_for_the_predicted_refraction_is_the_implanted_one(case):
    formula, eye, constants = case
    model = formula.model(eye)
    assert model.power_for(constants, model.predict(constants)) == pytest.approx(eye.iol_power, abs=1e-9)


@given(cases(), st.floats(-6, 3))
def test_the_power_for_a_target_gives_the_target(case, target):
    formula, eye, constants = case
    power = formula.model(eye).power_for(constants, np.array([target]))
    assert formula.model(replace(eye, iol_power=power)).predict(constants) == pytest.approx(target, abs=1e-9)


@given(cases())
def test_the_back_calculated_position_is_the_one_that_predicted(case):
    formula, eye, constants = case
    assume(eye.iol_power[0] == 0 or abs(eye.iol_power[0]) > 0.01)
    model = formula.model(eye)
    position = model.position_for(constants, model.predict(constants))
    if eye.iol_power[0] == 0:
        assert np.isnan(position)
    else:
        assert position == pytest.approx(model.position(constants), abs=1e-7)


@given(cases())
def test_the_jacobian_matches_central_differences(case):
    formula, eye, constants = case
    model, steps = formula.model(eye), 1e-5 * np.eye(len(constants))
    differences = (model.predict(constants + steps) - model.predict(constants - steps)) / 2e-5
    assert model.jacobian(constants) == pytest.approx(differences, rel=1e-5, abs=1e-7)


def test_a_refraction_that_no_position_explains_has_none():
    eye = Eyes.of(1, al=np.array([31.0]), r1=np.array([7.7]), r2=np.array([7.7]), iol_power=np.array([1.0]))
    assert np.isnan(FORMULAS["haigis"].optics(eye).position_for(np.array([3.0])))


@pytest.mark.parametrize("formula", FORMULAS.values(), ids=FORMULAS)
def test_a_batch_equals_its_rows(formula):
    model = formula.model(Clinic().simulate(9, 1))
    batch = formula.start + np.random.default_rng(0).normal(0, 0.02, (4, len(formula.constants)))
    assert model.predict(batch) == pytest.approx(np.array([model.predict(row) for row in batch]))
    assert model.jacobian(batch) == pytest.approx(np.array([model.jacobian(row) for row in batch]))


def test_an_anchored_column_moves_as_the_formula_behind_it():
    eyes = Clinic().simulate(200, 1)
    before, after = (Calculator("hofferq", {"pACD": depth}).refraction(eyes) for depth in (5.6, 5.9))
    model = anchored_formula("Other").model(replace(eyes, predictions={"Other": before}))
    assert model.predict(np.array([0.0])) == pytest.approx(before, abs=1e-10)
    assert model.predict(np.array([0.3])) == pytest.approx(after, abs=0.02)
