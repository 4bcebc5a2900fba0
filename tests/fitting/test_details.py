"""The solvers' parts, on straight lines whose answers are known exactly."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from scipy import optimize, stats

from iolopt.fitting.box import bounded_minimum
from iolopt.fitting.newton import gauss_newton
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem
from iolopt.fitting.refit import refit
from iolopt.fitting.rounding import round_constants
from iolopt.fitting.search import QUICK, search
from iolopt.fitting.solve import SOLVERS, solve
from iolopt.fitting.uncertainty import held_out_errors, uncertainty
from iolopt.formulas import FORMULAS
from iolopt.settings import Settings
from iolopt.settings.solvers import InteriorPointSettings


class Linear:
    def __init__(self, slopes):
        self.slopes = slopes

    def predict(self, constants):
        return constants @ self.slopes

    def jacobian(self, constants):
        return np.broadcast_to(self.slopes, (*constants.shape, self.slopes.shape[1]))

    def take(self, index):
        return Linear(self.slopes[:, index])


def problem(observed, objective="rms", slopes=None):
    """Without slopes, the one constant is the prediction for every eye."""
    slopes = np.ones((1, len(observed))) if slopes is None else np.array(slopes, dtype=float)
    start = np.zeros(len(slopes))
    return Problem(Linear(slopes), np.array(observed, dtype=float), start, start - 5, start + 5, OBJECTIVES[objective])


def test_the_bounded_minimum_is_scipys():
    rng = np.random.default_rng(0)
    designs, targets = rng.normal(1, 0.5, (60, 5, 3)), rng.normal(0, 3, (60, 5))
    lower, upper = rng.uniform(-2, 0, (60, 3)), rng.uniform(0, 2, (60, 3))
    found = bounded_minimum(designs.mT @ designs, np.vecdot(designs.mT, targets[:, None]), lower, upper)
    for step, design, target, *bounds in zip(found, designs, targets, lower, upper, strict=True):
        assert step == pytest.approx(optimize.lsq_linear(design, target, bounds, "bvls").x, abs=1e-8)


def test_a_constant_within_a_ten_thousandth_of_its_bound_is_on_it():
    constants = np.array([[-4.99991], [-4.99989], [4.99989], [4.99991]])
    assert problem([0]).on_bound(constants).ravel().tolist() == [True, False, False, True]


def test_constants_that_do_the_same_are_not_determined():
    assert problem([0, 1, 2], slopes=[[1, 1, 1], [1, 2, 3]]).determined
    assert not problem([0, 1, 2], slopes=[[1, 1, 1], [2, 2, 2]]).determined


def test_rounding_makes_up_for_the_slopes_with_the_shift():
    # The slopes lose 0.0004 × 3 + 0.0004 × 24 = 0.0108 mm, which a0 takes over.
    task = problem([0], slopes=[[1], [3], [24]])
    assert round_constants(FORMULAS["haigis"], task, np.array([1, 0.4004, 0.1004])).tolist() == [1.011, 0.4, 0.1]


def test_an_interval_needs_two_patients_more_than_constants():
    assert uncertainty(problem([1, 2]), np.array([1.5]), np.arange(2), 0) is None
    spread = uncertainty(problem([1, 2, 3]), np.array([2.0]), np.arange(3), 0)
    assert spread.half_widths(0.95) == pytest.approx(stats.t.ppf(0.975, 2) / 3**0.5)


def test_held_out_errors_of_a_median_worked_by_hand():
    errors = held_out_errors(problem([0, 1, 2, 3, 4], "median"), np.array([2.0]), np.arange(5), 0)
    assert errors == pytest.approx([0 - 2.5, 1 - 2.5, 2 - 2, 3 - 1.5, 4 - 1.5], abs=1e-6)


@pytest.mark.parametrize(("miss", "converged"), [(0.0009, True), (0.0011, False), (-0.0011, False)])
def test_an_answer_more_than_a_thousandth_from_the_optimum_has_not_converged(miss, converged, monkeypatch):
    task, settings = problem([1, 2, 3], slopes=[[1, 1, 1], [0, 1, 2]]), Settings(solver="trf")
    near = replace(solve(task, settings), constants=np.array([1 + miss, 1]))
    monkeypatch.setitem(SOLVERS, "trf", lambda *_: near)
    assert solve(task, settings).converged == converged


@pytest.mark.parametrize(("objective", "power"), [("mae", 1 / 2), ("medae", 1 / 3), ("interval", 1 / 3)])
def test_the_scatter_of_1000_patients_is_scaled_to_a_larger_group(objective, power, monkeypatch):
    refits = np.linspace(-1, 1, 60)[:, None]
    monkeypatch.setattr("iolopt.fitting.uncertainty.refit", lambda *_: (refits, None))
    spread = uncertainty(problem(np.zeros(8000), objective), np.zeros(1), np.arange(8000), 0)
    assert spread.half_widths(0.95) == pytest.approx(stats.t.ppf(0.975, 59) * refits.std(ddof=1) / 8**power)


@pytest.mark.parametrize("solver", ["auto", "trf"])
def test_least_squares_does_not_pull_the_mean_error_to_zero(solver):
    solution = solve(problem([3, 0, 2], slopes=[[1, 2, 3]]), Settings(solver=solver))
    assert solution.constants == pytest.approx([9 / 14], abs=1e-8)


@pytest.mark.parametrize("gradient", ["analytic", "finite-difference"])
@pytest.mark.parametrize("start", [0, -5])
def test_interior_point_holds_the_mean_at_zero_with_either_gradient(gradient, start):
    # Zero mean needs a + b = 1, and then the squares (1 − a)² + (2 − b)² + 2² are least at a = 0.
    task = replace(problem([1, 2, -2], "mean", [[1, 0, 0], [0, 1, 0]]), start=np.full(2, float(start)))
    solution = solve(task, Settings(solver="interior-point", interior_point=InteriorPointSettings(gradient=gradient)))
    assert solution.converged
    assert solution.constants == pytest.approx([0, 1], abs=1e-5)


def test_the_centre_is_zeroed_with_the_constant_that_moves_every_eye():
    moved, _ = problem([1, 2, 6], "median", [[-1, 0, 1], [1, 1, 1]]).evaluate(np.zeros((1, 2)))
    assert moved[0] == pytest.approx([0, 2])


@pytest.mark.parametrize(
    ("observed", "stopped"), [([1, 2, 4], "the centre is zero"), ([6, 7, 9], "the centre is not zero")]
)
def test_a_search_for_a_zero_median_says_whether_it_found_one(observed, stopped):
    solution = search(problem(observed, "median"), np.zeros(1), QUICK, np.random.default_rng(0))
    assert (solution.stopped, solution.iterations, solution.evaluations) == (stopped, 1, 1)


def test_the_work_is_counted(monkeypatch):
    task = problem([1, 2, 3])
    # One step solves a linear problem, and a second sees that it has.
    fits = gauss_newton(task, task.start)
    assert (fits.iterations, fits.evaluations) == (2, 2)
    swarm, refined, trf = (solve(task, Settings(solver=solver)) for solver in ("pso", "auto", "trf"))
    assert refined.iterations > swarm.iterations
    assert refined.evaluations > swarm.evaluations
    assert trf.evaluations == trf.iterations + 1
    monkeypatch.setattr("iolopt.fitting.solve.perf_counter", iter([10, 12]).__next__)
    assert solve(task, Settings()).seconds == 2


def test_a_constant_is_never_rounded_to_minus_zero():
    assert not np.signbit(round_constants(FORMULAS["holladay1"], problem([0]), np.array([-0.001]))).any()


def test_each_of_five_folds_leaves_out_a_fifth_of_the_patients():
    with mock.patch("iolopt.fitting.uncertainty.refit", wraps=refit) as refits:
        held_out_errors(problem(np.arange(10), "median"), np.zeros(1), np.arange(10), 0)
    assert refits.call_args.args[-1].sum(axis=1).tolist() == [8] * 5


@pytest.mark.parametrize(("mean", "stopped"), [(1e-14, "step size"), (0.01, "the centre is not zero")])
def test_interior_point_takes_a_rounding_error_in_the_mean_for_zero(mean, stopped):
    run = optimize.OptimizeResult(x=np.zeros(2), status=4, constr_violation=mean, nit=1, nfev=1)
    with mock.patch("scipy.optimize.minimize", return_value=run):
        solution = solve(problem([0, 0], "mean", np.eye(2)), Settings(solver="interior-point"))
    assert (solution.converged, solution.stopped) == (stopped == "step size", stopped)


def test_the_figure_that_is_minimised_is_named():
    cases = [("mean", 1), ("mean", 3), ("mae", 1)]
    assert [OBJECTIVES[name].minimised(constants) for name, constants in cases] == ["|mean|", "rms", "mae"]
