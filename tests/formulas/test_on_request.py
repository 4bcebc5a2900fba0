"""T2, Cooke's length in the older formulas, and constants that are held fixed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import iolopt as api
from iolopt.calibration.calculator_check import named_in
from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.simulation import Calculator, Clinic
from tests.support import clinic_frame, iolopt, saved

# AL, K1, K2, power and refraction, from the implementation of one of T2's authors, with A = 119.
T2_VALUES = [
    (23.600300773978233, 44.082986036548014, 44.159396314530696, 21, -0.511022750699568),
    (23.930100724101067, 41.21011413373744, 42.48884388734912, 23, -0.792915256128844),
    (27.00739912688732, 45.95402887494731, 47.09208890744176, 25, -13.7799162341546),
    (30.81749938428402, 42.46266293625579, 45.12782295103, 24.5, -18.4247731392868),
    (20.291699096560478, 43.765035968692324, 44.46927085082063, 27.5, 3.34622781528607),
]
EYES = Clinic().simulate(150, seed=4)
LI = {"haigis": {"a1": 0.234, "a2": 0.217}}


def test_t2_matches_its_authors_values():
    al, k1, k2, power, expected = np.array(T2_VALUES).T
    eyes = Eyes.of(5, al=al, r1=675 / (k1 + k2), r2=675 / (k1 + k2), iol_power=power)
    assert Calculator("t2", {"A": 119}).refraction(eyes) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(("name", "constants"), [("holladay1", {"SF": 1.8}), ("hofferq", {"pACD": 5.6})])
def test_cookes_length_stands_in_throughout_but_never_for_a_sum_of_segments(name, constants):
    eyes = replace(EYES, sum_of_segments=np.arange(150) % 2 == 0)
    lengths = np.where(eyes.sum_of_segments, eyes.al, 1.23853 + 0.95855 * eyes.al - 0.05467 * eyes.lt)
    expected = Calculator(name, constants).refraction(replace(eyes, al=lengths))
    assert Calculator(f"{name}-cooke", constants).refraction(eyes) == pytest.approx(expected)


def test_they_run_on_request_in_every_command():
    names, frame = ["t2", "holladay1-cooke", "hofferq-cooke"], clinic_frame(80)
    assert not set(names) & {result.formula for result in api.optimise(frame).results}
    for job in (api.bootstrap, api.compare, api.elp_ml, api.optimise):
        run = job(frame, formulas=names)
        assert [result.formula for result in run.results] == names
    new = frame[:1].drop(columns="seq")
    assert len(api.predict(new, fitted=run).predictions) == 3
    assert [eye.formula for eye in api.predict(new, fitted=run, sum_of_segments=True).predictions] == ["t2"]
    both = iolopt("predict", saved(new), "-f", "srkt", "-f", "t2", "--constants", "A=119", "--json")
    assert [eye["formula"] for eye in both.json["predictions"]] == ["srkt", "t2"]


@pytest.mark.parametrize(
    ("header", "names"), [("Barrett2", []), ("T2 pred", ["t2"]), ("Holladay 1 Cooke", ["holladay1-cooke"])]
)
def test_a_header_names_only_its_own_formula(header, names):
    assert [name for name, formula in FORMULAS.items() if named_in(header, formula)] == names


def test_fixed_constants_stay_and_the_rest_is_fitted():
    def squares(a0):
        return np.sum((EYES.seq - Calculator("haigis", {"a0": a0, **LI["haigis"]}).refraction(EYES)) ** 2)

    expected = {"a0": minimize_scalar(squares, (-2, 0)).x, **LI["haigis"]}
    new = replace(EYES, target=np.zeros(150))
    for job in (api.optimise, api.bootstrap, api.compare, api.elp_ml):
        run = job(EYES, {"fixed": LI}, formulas="haigis")
        assert run.results[0].constants == pytest.approx(expected, abs=0.02 if job is api.elp_ml else 1e-4)
        assert run.results[0].constants["a2"] == 0.217
        assert api.save(run, job.__name__).is_dir()
        if job in (api.optimise, api.elp_ml):
            predicted = [eye.seq for eye in api.predict(new, fitted=run).predictions]
            assert np.mean(EYES.seq - predicted) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"srkt": {"A": 119}}}, "no constant to fit"),
        ({"fixed": {"haigis": {"a1": 23.4}}}, "outside"),
        ({"fixed": LI, "current": {"haigis": {"a0": 1.5, "a1": 0.4, "a2": 0.1}}}, "differs from the constants in use"),
    ],
)
def test_impossible_fixed_constants_are_refused(options, message):
    with pytest.raises(api.InputError, match=message):
        api.optimise(EYES, **options)
