from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize

from iolopt.calibration.fit import problem_for
from iolopt.errors import InputError
from iolopt.fitting.newton import gauss_newton
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.refit import refit
from iolopt.fitting.rounding import round_constants
from iolopt.fitting.solve import solve
from iolopt.formulas import FORMULAS
from iolopt.settings import Settings
from iolopt.settings.solvers import InteriorPointSettings, SwarmSettings, TrustRegionSettings
from iolopt.simulation import Calculator, Clinic
from validation.solvers import PAPER, SOLVERS, case, misses, reference_optimum

EYES = Clinic().simulate(201, 3)
TRUTHS = {
    "srkt": {"A": 115.3},
    "hofferq": {"pACD": 5.9},
    "holladay1": {"SF": -0.31},
    "haigis": {"a0": -2.4, "a1": 0.25, "a2": 0.28},
    "haigis-a0": {"a0": 1.1},
    "castrop": {"C": 0.45, "H": -0.7, "R": 0.2},
}
PAIRS = [
    (solver, name)
    for solver in ("auto", "pso", "trf", "interior-point")
    for name in OBJECTIVES
    if solver in ("auto", "pso") or name in ("rms", "mean", "sd")
]
LOSSES = {
    "mae": lambda errors: np.abs(errors).mean(),
    "medae": lambda errors: np.median(np.abs(errors)),
    "interval": lambda errors: np.ptp(np.quantile(errors, [0.05, 0.95])),
}


def problem(formula, objective="rms", eyes=EYES, **bounds):
    return problem_for(FORMULAS[formula], eyes, Settings(objective=objective, bounds={formula: bounds}))


@pytest.mark.parametrize("solver", ["auto", "pso", "trf", "interior-point"])
@pytest.mark.parametrize("formula", TRUTHS)
def test_known_constants_are_recovered(formula, solver):
    eyes = Clinic(truth=Calculator(formula, TRUTHS[formula]), error_sd=0, refraction_step=0).simulate(60, 1)
    solution = solve(problem(formula, eyes=eyes), Settings(solver=solver))
    assert solution.converged
    assert solution.constants == pytest.approx(list(TRUTHS[formula].values()), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("on_wall", [False, True])
@pytest.mark.parametrize("formula", ["haigis", "castrop"])
def test_every_solver_reaches_the_least_squares_optimum(formula, on_wall, seed):
    for miss, (name, (_, target)) in zip(misses(formula, on_wall, seed), SOLVERS.items(), strict=True):
        assert miss <= target, name


@pytest.mark.parametrize(("solver", "objective"), PAIRS)
def test_bounds_and_centres_hold_for_every_solver_and_objective(solver, objective):
    task = problem("haigis", objective, a0=(1, 3))
    solution = solve(task, Settings(solver=solver))
    errors = task.errors(solution.constants)
    assert solution.converged
    assert np.all((task.lower <= solution.constants) & (solution.constants <= task.upper))
    if objective in ("mean", "sd", "interval"):
        assert errors.mean() == pytest.approx(0, abs=1e-6)
    if objective == "median":
        assert np.median(errors) == pytest.approx(0, abs=1e-6)
    if objective in LOSSES:
        assert solution.objective == pytest.approx(LOSSES[objective](errors))
    else:
        assert task.on_bound(solution.constants).tolist() == [True, False, False]


@pytest.mark.parametrize(("solver", "objective"), [pair for pair in PAIRS if pair[1] in ("mean", "median")])
def test_a_single_constant_zeroes_its_centre_or_stops_at_the_bound(solver, objective):
    task, centre = problem("srkt", objective), getattr(np, objective)
    root = optimize.brentq(lambda a: centre(task.errors(np.array([a]))), 110, 125)
    assert solve(task, Settings(solver=solver)).constants == pytest.approx([root], abs=1e-5)
    boxed = problem("srkt", objective, A=(117, 118))
    assert boxed.on_bound(solve(boxed, Settings(solver=solver)).constants).all()


@pytest.mark.parametrize("solver", ["auto", "pso", "trf", "interior-point"])
def test_a_triplet_with_zero_mean_has_the_smallest_rms_of_all_such(solver):
    task = problem("haigis", "mean")

    def errors_with_a0_solved(slopes):
        a0 = optimize.brentq(lambda a0: task.errors(np.array([a0, *slopes])).mean(), -6, 6, xtol=1e-14)
        return task.errors(np.array([a0, *slopes]))

    best = optimize.least_squares(errors_with_a0_solved, [0.4, 0.2], jac="3-point", xtol=1e-14, ftol=1e-14).x
    assert solve(task, Settings(solver=solver)).constants[1:] == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("formula", ["srkt", "haigis", "castrop"])
def test_no_linear_programme_improves_the_mean_absolute_error(formula):
    task = problem(formula, "mae")
    solution = solve(task, Settings())
    errors, slopes = task.errors(solution.constants), task.model.jacobian(solution.constants)
    dual = optimize.linprog(-errors, A_eq=slopes, b_eq=np.zeros(len(slopes)), bounds=(-1, 1))
    assert solution.objective == pytest.approx(-dual.fun / len(errors), abs=1e-6)


def test_the_median_absolute_error_of_one_constant_is_the_lowest_on_a_fine_grid():
    task = problem("srkt", "medae")
    grid = np.median(np.abs(task.errors(np.arange(118, 120.5, 0.0005)[:, None])), axis=1)
    assert solve(task, Settings()).objective <= grid.min() + 1e-6


@pytest.mark.parametrize("objective", ["medae", "interval"])
def test_a_rough_triplet_matches_differential_evolution(objective):
    task = problem("castrop", objective)

    def loss(constants):
        errors = task.errors(constants)
        return LOSSES[objective](errors)

    rival = optimize.differential_evolution(loss, [(0, 0.7), (-1.5, 1.5), (-1, 1.5)], seed=1, tol=1e-3, polish=False)
    assert solve(task, Settings()).objective <= rival.fun + 0.002


@pytest.mark.parametrize("solver", ["trf", "interior-point"])
@pytest.mark.parametrize("objective", ["mae", "medae", "median", "interval"])
def test_a_gradient_solver_names_those_that_serve_a_rough_objective(solver, objective):
    with pytest.raises(InputError, match="solver='auto' or solver='pso'"):
        solve(problem("haigis", objective), Settings(solver=solver))


@pytest.mark.parametrize(
    "settings",
    [
        Settings(solver="pso", pso=SwarmSettings(max_iterations=3)),
        Settings(solver="trf", trf=TrustRegionSettings(max_iterations=1)),
        Settings(solver="interior-point", interior_point=InteriorPointSettings(max_iterations=2)),
    ],
    ids=lambda settings: settings.solver,
)
def test_running_out_of_iterations_is_not_convergence(settings):
    solution = solve(problem("haigis"), settings)
    assert (solution.converged, solution.stopped) == (False, "iteration limit")


def test_zero_mean_converges_in_noisy_clinics():
    for seed in range(100):
        assert solve(problem("haigis", "mean", Clinic(error_sd=1).simulate(100, seed)), Settings()).converged


def test_a_swarm_that_stalls_short_of_the_optimum_is_not_converged():
    task, best = case("castrop", False, 1)
    solution = solve(task, replace(PAPER, pso=replace(PAPER.pso, objective_tolerance=0.01)))
    assert np.abs(solution.constants - best).max() > 0.001
    assert not solution.converged
    assert "short of the optimum" in solution.stopped


@pytest.mark.parametrize("bounds", [{}, {"a0": (-1.0, 0.0), "a1": (0.45, 0.5)}])
def test_weighted_fits_match_scipy_on_the_repeated_eyes(bounds):
    task = problem("haigis", **bounds)
    counts = np.random.default_rng(0).integers(0, 3, (8, len(EYES)))
    fits = gauss_newton(task, task.start, counts.astype(float))
    expected = [reference_optimum(task.take(np.repeat(np.arange(len(EYES)), row))) for row in counts]
    assert fits.converged.all()
    assert fits.constants == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize("objective", ["rms", "mae", "mean", "median", "medae"])
def test_a_refit_is_as_good_as_a_fit_of_the_same_eyes(objective):
    task, rng = problem("srkt", objective), np.random.default_rng(0)
    counts = rng.integers(0, 3, (3, len(EYES)))
    constants, converged = refit(task, task.start, rng, counts.astype(float))
    assert converged.all()
    for row, found in zip(counts, constants, strict=True):
        resample = task.take(np.repeat(np.arange(len(EYES)), row))
        assert resample.value(found) == pytest.approx(solve(resample, Settings()).objective, abs=2e-3)


@pytest.mark.parametrize("formula", ["haigis", "castrop"])
def test_rounding_a_triplet_hardly_moves_the_predictions(formula):
    for seed in range(20):
        task = problem(formula, eyes=Clinic().simulate(100, seed))
        exact = solve(task, Settings()).constants
        rounded = round_constants(FORMULAS[formula], task, exact)
        assert rounded.tolist() == [round(value, 3) for value in rounded.tolist()]
        assert np.abs(task.errors(rounded) - task.errors(exact)).max() < 0.005
        assert abs(task.errors(rounded).mean() - task.errors(exact).mean()) < 0.001
