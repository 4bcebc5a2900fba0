import numpy as np
import pytest
from scipy import stats

import iolopt as api
from iolopt.calibration.fit import fit_group
from iolopt.cohort.groups import Group
from iolopt.fitting.solve import solve
from iolopt.fitting.uncertainty import held_out_errors
from iolopt.formulas import FORMULAS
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


@pytest.mark.parametrize("eyes", [1500, 6000])
@pytest.mark.parametrize("objective", ["mae", "median"])
def test_a_median_is_a_quarter_less_certain_than_a_mean(objective, eyes):
    clinic = Clinic(truth=Calculator("srkt", {"A": 119}), fellow_share=0, refraction_step=0)

    def width(name, seed):
        return np.ptp(
            api.optimise(clinic.simulate(eyes, seed), formulas=["srkt"], objective=name).results[0].intervals["A"]
        )

    ratios = [width(objective, seed) / width("mean", seed) for seed in range(12)]
    assert np.mean(ratios) == pytest.approx(np.sqrt(np.pi / 2), rel=0.12)


@pytest.mark.parametrize("objective", ["medae", "interval", "sd"])
def test_an_intervals_width_is_the_scatter_of_the_constant_between_clinics(objective):
    settings = Settings(objective=objective)
    cohorts = [Clinic().simulate(80, seed) for seed in range(25)]
    fits = [fit_group(Group({}, eyes), FORMULAS["haigis"], settings) for eyes in cohorts]
    scatter = np.std([fit.constants["a2"] for fit in fits], ddof=1)
    half_width = np.mean([np.ptp(fit.intervals(0.68)["a2"]) / 2 for fit in fits[:4]])
    assert 0.6 < half_width / scatter < 1.6
