"""`iolopt compare` as a user runs it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from iolopt import compare
from iolopt.report.compare import document
from iolopt.report.document import Table
from iolopt.simulation import Clinic
from tests.support import ROOT, SAMPLE_XLSX, clinic_frame, iolopt, refusal, saved, written

TRUTH = Clinic().expected_refraction(Clinic().simulate(200, 1))
FRAME = clinic_frame(200).assign(Good=TRUTH + 0.2, Poor=TRUTH + np.random.default_rng(0).normal(0, 0.4, 200))
COLUMNS = ("--prediction", "Poor", "--prediction", "Good")
PUBLISHED_SWARM = """
pso: {particles: 100, max_iterations: 100, inertia: 0.8, c1: 0.1, c2: 0.1, stall_iterations: 5, rescale: false}
compare: {swarm_seeds: 5}
"""


def said(frame, *options):
    run = iolopt("compare", saved(frame), "--out", "out", *options)
    assert run.status == 0, run.err
    return run.out


def table(name):
    return pd.read_csv(f"out/{name}.csv")


def test_the_report_has_the_promised_fields_and_is_repeatable():
    report = iolopt("compare", saved(FRAME), "--prediction", "Good", "--json").json
    assert report["command"] == "compare"
    assert [row["formula"] for row in report["results"]] == [
        "srkt",
        "hofferq",
        "holladay1",
        "haigis",
        "castrop",
        "Good",
    ]
    assert {"group", "eyes", "constants", "rounded", "metrics", "flags"} <= set(report["results"][0])
    assert len(report["pairs"]) == 15 * 10
    assert all(0 < pair["p"] <= pair["p_adjusted"] <= 1 for pair in report["pairs"])
    assert {"sd", "rms", "mae", "medae", "within_0.5"} <= {pair["metric"] for pair in report["pairs"]}
    assert report == iolopt("compare", "eyes.csv", "--prediction", "Good", "--json").json


def test_the_answer_names_a_winner_with_the_size_of_its_lead():
    first, second, *_ = said(FRAME[["seq", "Good", "Poor"]], *COLUMNS).splitlines()
    good, poor = (errors - errors.mean() for errors in (FRAME.seq - FRAME.Good, FRAME.seq - FRAME.Poor))
    assert "Good did best" in first
    assert f"Against Poor, its RMS error was {poor.std(ddof=0) - good.std(ddof=0):.3f} D lower" in second
    assert f"{100 * ((good.abs() <= 0.5).mean() - (poor.abs() <= 0.5).mean()):.1f} more eyes in 100" in second
    assert first in Path("out/results.txt").read_text(encoding="utf-8")


def test_the_answer_names_no_winner_between_equals():
    text = said(FRAME.assign(Twin=FRAME.Good), *COLUMNS, "--prediction", "Twin", "--only-predictions")
    assert "cannot be told apart from Twin. Poor did worse." in text
    assert "did best" not in text


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (FRAME, ("-f", "srkt"), "SRK/T is the only formula, so there is nothing to rank"),
        (FRAME[:5], (), "too few to say which formula is best"),
        (FRAME[:1], (), "too few to say which formula is best"),
        (FRAME.assign(Good=FRAME.Good[40:]), COLUMNS, "cost 40 eyes: Good could not predict 40"),
        (FRAME.assign(Good=FRAME.Good[:90], Poor=FRAME.Poor[90:]), COLUMNS, "nothing could be compared"),
        (FRAME, (*COLUMNS, "-f", "srkt"), "by a lens shift of"),
        (FRAME, (*COLUMNS, "-f", "srkt", "--zeroing", "subtraction"), "by subtraction"),
        (FRAME[["seq"]].assign(haigis=TRUTH), ("--prediction", "haigis"), "haigis is the only formula"),
        (FRAME, ("--rank-by", "within_0.5"), "the highest share of eyes within 0.5 D"),
        (FRAME, ("--edges", "AL=23,24.5"), "AL 23 to 24.5 mm"),
        (FRAME.assign(lens=[f"L{row // 40}" for row in range(200)]), (), "Each group by itself"),
    ],
)
def test_each_kind_of_run_explains_itself(frame, options, words):
    assert words in said(frame, *options)


def test_gross_errors_are_reported_with_their_effect():
    text = said(FRAME.assign(iol_power=FRAME.iol_power + 10 * (FRAME.index == 3)))
    assert "With the 1 gross error put back" in text
    assert "gross errors put back" in Path("out/methods.txt").read_text(encoding="utf-8")


def test_the_manuscript_s_tables_hold_the_figures_and_the_exclusions_in_order():
    frame = FRAME.assign(Good=FRAME.Good[10:], al=FRAME.al.where(FRAME.index != 50, 2.4))
    said(frame, *COLUMNS, "--one-eye-per-patient")
    patients = frame[10:].drop(50).patient.nunique()
    assert table("table_exclusions").remaining.tolist() == [200, 199, 189, patients]
    errors = table("each_eye").Good_out_of_fold
    assert len(errors) == patients
    cells = table("table_out_of_fold").set_index("metric").Good
    assert cells["MAE (D)"].startswith(f"{errors.abs().mean():.3f} (")
    assert cells["±0.5 D (%)"].startswith(f"{100 * (errors.abs() <= 0.5).mean():.1f} (")
    assert len(table("table_pairs")) == 21 == len(table("table_friedman")) - 1
    assert not any("SYN0" in path.read_text(encoding="utf-8") for path in Path("out").glob("*.[ctj]*"))


def test_the_methods_paragraph_says_what_this_run_did():
    def methods(frame, *options):
        said(frame, *options)
        return Path("out/methods.txt").read_text(encoding="utf-8")

    full = methods(FRAME, "-c", written("compare: {folds: 5, resamples: 499, rank_by: mae}"), "--level", 0.9)
    for words in ("200 eyes", "5 folds", "499 resamples", "ranked by the mean absolute error", "90 %", "both eyes"):
        assert words in full
    bare = methods(FRAME[["seq", "Good", "Poor"]], *COLUMNS)
    assert "Poor and Good was zeroed by subtracting" in bare
    assert not any(words in bare for words in ("fold", "optimised", "subgroup", "both eyes", "swarm"))
    single = methods(
        FRAME.assign(acuity=np.where(FRAME.index < 4, 0.5, 1.2)), "-f", "srkt", "--acuity-scale", "decimal"
    )
    assert "low acuity (4). The corrected decimal acuity had to be at least 0.8." in single
    assert "McNemar" not in single


def test_the_tables_of_the_answer_fit_80_columns():
    blocks = document(compare(FRAME, solvers=True, swarm_seeds=1)).answer
    for columns in (block.columns for block in blocks if isinstance(block, Table)):
        assert sum(max(map(len, [column.label, *column.shown()])) + 2 for column in columns) - 2 <= 80


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--prediction", "Gooood"), "Gooood"),
        (("--only-predictions",), "--prediction"),
        (("--rank-by", "max"), "compare.rank_by"),
        (("--edges", "al"), "al=22,26"),
        (("--edges", "al=22,5,26"), "compare.edges.al"),
        (("--edges", "seq=0"), "compare.edges.seq"),
        ((*COLUMNS, "--only-predictions", "--solvers"), "needs a formula"),
    ],
)
def test_bad_options_are_refused(options, words):
    assert words in refusal("compare", saved(FRAME), *options)


def test_the_json_run_loads_no_heavy_library():
    code = f"import sys, iolopt; iolopt.compare({str(SAMPLE_XLSX)!r}).to_dict(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True, capture_output=True, text=True).stdout
    assert not {"scipy", "pandas", "pydantic", "matplotlib"} & set(loaded.split())


def test_the_three_solvers_agree_and_only_their_times_vary():
    def report():
        return iolopt("compare", saved(FRAME), "--solvers", "-f", "castrop", "--json").json

    first, second = report(), report()
    (comparison,) = first["solvers"]
    assert [run["solver"] for run in comparison["runs"]] == ["pso", "trf", "interior-point"]
    assert (comparison["seeds"], comparison["share_of_seeds"]) == (20, 1)
    for run, again in zip(comparison["runs"], second["solvers"][0]["runs"], strict=True):
        assert run["constants"] == pytest.approx(first["results"][0]["constants"], abs=0.001)
        assert run["objective"] == pytest.approx(first["results"][0]["metrics"]["rms"])
        assert run.pop("seconds") > 0 < again.pop("seconds")
    swarm, trust_region, _ = comparison["runs"]
    assert (swarm["evaluations"], swarm["gradient_evaluations"]) == (30 * (swarm["iterations"] + 1), 0)
    assert trust_region["gradient_evaluations"] > 0
    assert first == second


def test_a_swarm_that_stops_early_is_reported_and_can_run_on():
    options = ("--solvers", "-f", "castrop", "-c", written(PUBLISHED_SWARM))
    assert "particle swarm stopped short of the optimum" in said(FRAME, *options, "--quiet")
    stop, history = table("solvers").iloc[0], table("swarm")
    assert stop.share_of_seeds < 1
    assert history.iteration.max() == stop.iterations < 100
    assert history.objective.iloc[-1] == pytest.approx(stop.objective)
    said(FRAME, *options, "--run-past-stop")
    assert table("solvers").iterations[0] == stop.iterations
    assert table("swarm").iteration.max() == 100
    assert table("swarm")[: len(history)].equals(history)


def test_only_the_swarm_runs_on_an_objective_without_a_gradient():
    assert "only the swarm can run" in said(FRAME, "--solvers", "-f", "srkt", "--objective", "mae")
    assert table("solvers")[["solver", "share_of_seeds"]].to_numpy().tolist() == [["pso", 1]]
