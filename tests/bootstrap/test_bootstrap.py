import json
import os
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import iolopt as api
from iolopt import progress
from iolopt.calibration.fit import problem_for
from iolopt.fitting.refit import Refitter, refit
from iolopt.formulas import FORMULAS
from iolopt.settings import Settings
from iolopt.simulation import Calculator, Clinic
from iolopt.stats.trends import Lines
from tests.support import ROOT, SAMPLE_CSV, clinic_frame, iolopt, refusal, saved
from validation.solvers import reference_optimum


def haigis(data, method="patients", resamples=1000, **options):
    (result,) = api.bootstrap(
        data, formulas=["haigis"], bootstrap={"method": method, "resamples": resamples}, **options
    ).results
    return result


@pytest.mark.parametrize("scheme", ["patients", "residuals"])
@pytest.mark.parametrize(
    ("formula", "eyes", "bounds"),
    [
        ("haigis", 888, {}),
        ("castrop", 888, {}),
        ("srkt", 100, {}),
        ("haigis", 25, {}),
        ("haigis", 200, {"a1": (0, 0.44)}),
    ],
)
def test_batched_refits_agree_with_scipy_to_a_thousandth_of_an_sd(formula, eyes, bounds, scheme):
    rng = np.random.default_rng(2)
    problem = problem_for(FORMULAS[formula], Clinic().simulate(eyes, 1), Settings(bounds={formula: bounds}))
    full, draws = reference_optimum(problem), rng.integers(0, eyes, (25, eyes))
    if scheme == "patients":
        counts = np.array([np.bincount(row, minlength=eyes) for row in draws], dtype=float)
        found, converged, errors = Refitter(problem, full).refit(counts, None, rng)
        resamples = [problem.take(row) for row in draws]
    else:
        observed = problem.model.predict(full) + problem.errors(full)[draws]
        found, converged, errors = Refitter(problem, full).refit(None, observed, rng)
        resamples = [type(problem)(problem.model, row, full, problem.lower, problem.upper) for row in observed]
    expected = np.array([reference_optimum(resample) for resample in resamples])
    assert converged.all()
    assert errors(found) == pytest.approx(problem.errors(found), abs=1e-4)
    assert (np.abs(found - expected) <= expected.std(axis=0) / 1000).all()


@pytest.mark.parametrize("formula", ["srkt", "haigis"])
def test_the_expansion_holds_the_mean_at_zero_too(formula):
    rng = np.random.default_rng(2)
    problem = problem_for(FORMULAS[formula], Clinic().simulate(400, 1), Settings(objective="mean"))
    (full,), _ = refit(problem, problem.start, rng)
    counts = rng.poisson(1, (30, 400)).astype(float)
    found, sound = Refitter(problem, full).expansion.refit(counts, None)
    exact, _ = refit(problem, full, rng, counts)
    assert sound.all()
    assert (np.abs(found - exact) <= exact.std(axis=0) / 1000).all()
    assert np.average(problem.errors(found), weights=counts, axis=1) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("method", ["patients", "residuals"])
def test_independent_eyes_scatter_as_theory_says(method):
    frame = clinic_frame(600, fellow_share=0)
    result = haigis(frame, method, 2000)
    errors, summary = result.fit.errors[result.fit.eyes.as_read()], result.bootstrap
    line = stats.linregress((frame.r1 + frame.r2) / 2, errors)
    trend = summary.trends["r"]
    assert summary.metrics["mean"].sd == pytest.approx(result.metrics.rms / 600**0.5, rel=0.08)
    assert summary.metrics["rms"].interval[0] >= result.metrics.rms
    assert summary.metrics["mae"].mean == pytest.approx(np.abs(errors).mean(), abs=0.003)
    assert summary.metrics["median"].mean == pytest.approx(np.median(errors), abs=0.012)
    assert (trend.slope, trend.intercept) == pytest.approx((line.slope, line.intercept))
    assert trend.interval == pytest.approx(
        (line.slope - 1.96 * line.stderr, line.slope + 1.96 * line.stderr), abs=0.025
    )


def test_patients_are_resampled_whole():
    single = clinic_frame(300, fellow_share=0).assign(eye="OD")
    twins = pd.concat([single, single.assign(eye="OS")])
    sd = {
        name: haigis(frame, method).bootstrap.constants["a1"].sd
        for name, frame, method in [
            ("single", single, "patients"),
            ("twins", twins, "patients"),
            ("blind", twins, "residuals"),
        ]
    }
    assert sd["twins"] == pytest.approx(sd["single"], rel=1e-3)
    assert sd["blind"] == pytest.approx(sd["single"] / 2**0.5, rel=0.15)


def test_the_summary_is_that_of_the_table_of_resamples():
    assert (
        iolopt(
            "bootstrap", SAMPLE_CSV, "-f", "haigis", "-f", "srkt", "--resamples", 300, "--level", 0.9, "-o", "out"
        ).status
        == 0
    )
    result = json.loads(Path("out/report.json").read_text())["results"][0]
    table = pd.read_csv("out/resamples.csv").query("formula == 'Haigis'")
    summary, a0 = result["bootstrap"], result["bootstrap"]["constants"]["a0"]
    assert (len(table), summary["failed"], summary["on_bound"]) == (300, 0, 0)
    assert [a0["mean"], a0["median"], a0["sd"]] == pytest.approx([table.a0.mean(), table.a0.median(), table.a0.std()])
    tail = stats.norm.cdf(stats.t.ppf(0.05, 622 - 3) * np.sqrt(622 / (622 - 3)))
    assert result["intervals"]["a0"] == pytest.approx(table.a0.quantile([tail, 1 - tail]).tolist())
    assert summary["correlations"]["a0/a2"] == pytest.approx(table.a0.corr(table.a2))

    eyes = Clinic().simulate(888, 0)
    errors = eyes.seq - Calculator("haigis", table.loc[7, ["a0", "a1", "a2"]].to_dict()).refraction(eyes)
    assert table.loc[7, ["error_median", "error_mae"]].tolist() == pytest.approx(
        [np.median(errors), np.abs(errors).mean()]
    )


def test_the_margin_of_a_prediction_agrees_with_the_jackknife():
    margins = haigis(SAMPLE_CSV).bootstrap.predictions
    jackknife = api.optimise(SAMPLE_CSV, formulas=["haigis"]).results[0].prediction_margins
    assert {name: 1.96 * margin.sd for name, margin in margins.items()} == pytest.approx(jackknife, rel=0.1)
    assert margins["short"].sd > 2 * margins["average"].sd


def test_a_small_group_is_never_narrower_than_in_optimise():
    frame = clinic_frame(30)
    result, sound = haigis(frame), api.optimise(frame, formulas=["haigis"]).results[0].intervals
    assert all(low <= sound[name][0] and sound[name][1] <= high for name, (low, high) in result.intervals.items())
    assert "too narrow" in result.flags[0]


def test_refits_on_a_bound_are_counted_and_flagged():
    best = haigis(SAMPLE_CSV, resamples=10).constants["a1"]
    result = haigis(SAMPLE_CSV, resamples=400, bounds={"haigis": {"a1": (0, best + 0.002)}})
    assert result.bootstrap.on_bound == pytest.approx(190, abs=35)
    assert "ended on a bound" in result.flags[0]


@pytest.mark.parametrize("method", ["patients", "residuals"])
@pytest.mark.parametrize("objective", ["mae", "medae", "mean", "median", "sd", "interval"])
def test_every_objective_is_resampled(objective, method):
    result = haigis(clinic_frame(100), method, 12, objective=objective)
    assert result.bootstrap.failed == 0
    assert 0.02 < result.bootstrap.constants["a1"].sd < 0.4


def test_a_tiny_group_stops_no_other():
    frame = clinic_frame(103).assign(lens=["Common"] * 100 + ["Rare"] * 3)
    common, rare = iolopt("bootstrap", saved(frame), "-f", "haigis", "--json").json["results"]
    assert (common["flags"], rare["intervals"], rare["rounded"]) == ([], None, None)
    assert iolopt("bootstrap", saved(frame.tail(3))).status == 0
    assert "'bootstrap.resamples'" in refusal("bootstrap", "eyes.csv", "--resamples", 0)


def test_weighted_lines_match_numpy():
    rng = np.random.default_rng(0)
    measures, errors, counts = rng.normal(24, 1, (2, 30)), rng.normal(size=(3, 30)), rng.integers(0, 3, (3, 30))
    lines = Lines(measures)
    heights, slopes = lines.from_sums(lines.sums(errors * counts), counts)
    expected = np.polyfit(measures[1] - measures[1].mean(), errors[2], 1, w=np.sqrt(counts[2]))
    assert [slopes[2, 1], heights[2, 1]] == pytest.approx(expected)


def test_memory_does_not_grow_with_resamples_times_eyes_and_progress_is_told():
    eyes, told = Clinic().simulate(2000, 1), []
    token = progress.listener.set(lambda *step: told.append(step))
    tracemalloc.start()
    haigis(eyes, resamples=5000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    progress.listener.reset(token)
    assert peak < 8 * 2000 * 5000 / 4
    assert len(told) > 10
    assert told[-1][1] == told[-1][2]


def test_the_number_of_cores_changes_nothing():
    command = [sys.executable, "-m", "iolopt", "bootstrap", SAMPLE_CSV, "-f", "castrop", "--json"]
    one, many = (
        subprocess.run(
            command, env=os.environ | {"OPENBLAS_NUM_THREADS": threads}, cwd=ROOT, capture_output=True, check=True
        ).stdout
        for threads in "14"
    )
    assert one == many
