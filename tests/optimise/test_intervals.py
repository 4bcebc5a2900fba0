import numpy as np
import pytest
from scipy import stats

import iolopt as api
from iolopt.fitting.solve import solve
from iolopt.fitting.uncertainty import held_out_errors
from iolopt.settings import Settings
from iolopt.simulation import Calculator, Clinic
from tests.support import clinic_frame


@pytest.mark.parametrize("objective", ["rms", "mean"])
@pytest.mark.parametrize("formula", ["srkt", "haigis", "castrop"])
def test_intervals_and_held_out_errors_match_refitting_without_each_patient(formula, objective):
    (result,) = api.optimise(clinic_frame(40), formulas=[formula], objective=objective, level=0.9).results
    fit, count = result.fit, result.fit.patient.max() + 1
    refits = np.array([solve(fit.problem.take(fit.patient != left), Settings()).constants for left in range(count)])
    half_widths = stats.t.ppf(0.95, count - 1) * np.sqrt((count - 1) * refits.var(axis=0))
    low, high = np.array(list(result.intervals.values())).T
    assert (high - low) / 2 == pytest.approx(half_widths, rel=0.02)
    assert (high + low) / 2 == pytest.approx(list(result.constants.values()))
    held_out = fit.problem.errors(refits)[fit.patient, np.arange(40)]
    assert held_out_errors(fit.problem, fit.solution.constants, fit.patient, 0) == pytest.approx(held_out, abs=0.005)


@pytest.mark.parametrize("eyes", [300, 6000])
@pytest.mark.parametrize("objective", ["mae", "median"])
def test_a_median_is_a_quarter_less_certain_than_a_mean(objective, eyes):
    cohort = Clinic(truth=Calculator("srkt", {"A": 119}), fellow_share=0, refraction_step=0).simulate(eyes, 1)
    rough, smooth = (
        np.ptp(api.optimise(cohort, formulas=["srkt"], objective=name).results[0].intervals["A"])
        for name in (objective, "mean")
    )
    assert rough / smooth == pytest.approx(np.sqrt(np.pi / 2), rel=0.35)


@pytest.mark.parametrize("objective", ["medae", "interval", "sd"])
def test_every_objective_has_intervals(objective):
    (result,) = api.optimise(clinic_frame(60), formulas=["haigis"], objective=objective).results
    assert all(low < result.constants[name] < high for name, (low, high) in result.intervals.items())
