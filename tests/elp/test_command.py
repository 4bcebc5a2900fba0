import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from iolopt import elp_ml, progress
from iolopt.report.document import Table
from iolopt.report.elp_ml import document
from iolopt.simulation import PAPER_HAIGIS, Calculator, Clinic
from tests.support import ROOT, clinic_frame, iolopt, refusal, saved, written

QUICK = "elp: {folds: 2, learning_curve: false}"


def test_a_run_gives_the_answer_the_nine_tables_and_a_model():
    run = iolopt("elp-ml", saved(clinic_frame(300)), "-f", "srkt", "-o", "out")
    assert run.out.startswith("SYNTHETIC: Use the learned lens position with SRK/T")
    assert "back-calculated position" in run.out
    assert sorted(path.name[:2] for path in Path("out").glob("s[0-9]_*.csv")) == [f"s{n}" for n in range(1, 10)]
    (result,) = json.loads(Path("out/report.json").read_text(encoding="utf-8"))["results"]
    assert (result["group"], result["formula"], result["eyes"]) == ({"lens": "SYNTHETIC"}, "srkt", 300)
    assert result["metrics"] == result["arms"]["original"]
    eyes, medians = pd.read_csv("out/each_eye.csv"), pd.read_csv("out/s6_median_absolute_error.csv")
    for arm, metrics in result["arms"].items():
        assert metrics["mae"] == pytest.approx(eyes[f"{arm}_error"].abs().mean(), abs=1e-6)
        assert medians[arm][0] == pytest.approx(eyes[f"{arm}_error"].abs().median(), abs=1e-6)
    for path in Path("out").iterdir():
        assert b"SYN000" not in path.read_bytes()


def test_an_exact_formula_is_told_to_be_kept():
    frame = clinic_frame(150, truth=Calculator("haigis", PAPER_HAIGIS))
    run = iolopt("elp-ml", saved(frame), "-f", "haigis", "-c", written(QUICK))
    assert run.out.startswith("SYNTHETIC: For Haigis, keep the formula")
    assert not iolopt("elp-ml", "eyes.csv", "-f", "haigis", "-c", "settings.yaml", "--quiet").out


def test_the_tables_of_the_answer_fit_80_columns():
    run = elp_ml(Clinic().simulate(200, 1), elp={"folds": 2, "learning_curve": False})
    for table in filter(lambda block: isinstance(block, Table), document(run).answer):
        widths = [max(map(len, [column.label, *column.shown()])) + 2 for column in table.columns[1:]]
        assert sum(widths) <= 80


def test_small_groups_are_flagged_and_do_not_stop_the_others():
    frame = clinic_frame(125, fellow_share=0)
    frame.loc[100:, "lens"] = ["FEW PATIENTS"] * 24 + ["ONE EYE"]
    frame.loc[100:123, ["patient", "eye"]] = [[f"P{n // 2}", ("OD", "OS")[n % 2]] for n in range(24)]
    run = iolopt("elp-ml", saved(frame), "-f", "srkt", "-c", written(QUICK), "-o", "out")
    assert "Nothing could be learned" in run.out
    large, few, one = json.loads(Path("out/report.json").read_text(encoding="utf-8"))["results"]
    assert len(large["arms"]) == 5
    assert (few["arms"], few["recommended"]) == ({}, "original")
    assert few["flags"] == ["Too few patients to learn from: 12, and it takes at least 20."]
    assert (one["rounded"], one["recommended"]) == (None, None)
    stored = json.loads(Path("out/model.json").read_text(encoding="utf-8"))["results"][2]
    assert (stored["constants"], stored["ranges"]) == (None, {})


@pytest.mark.parametrize("eyes", [1, 5, 30])
def test_a_tiny_file_under_the_papers_split_is_flagged(eyes):
    run = iolopt("elp-ml", saved(clinic_frame(eyes)), "-c", ROOT / "configs" / "li-2022-elp.yaml")
    assert run.status == 0, run.err
    assert "Too few" in run.out


def test_a_formula_keeps_the_eyes_that_have_what_it_needs():
    frame = clinic_frame(120)
    frame.loc[:29, "acd"] = None
    report = iolopt("elp-ml", saved(frame), "-f", "srkt", "-f", "haigis", "-c", written(QUICK), "--json").json
    assert [result["held_out_eyes"] for result in report["results"]] == [120, 90]


def test_the_seed_chooses_the_folds():
    arguments = ("elp-ml", saved(clinic_frame()), "-f", "srkt", "-c", written(QUICK), "--json")
    first, again, other = (iolopt(*arguments, "--seed", seed).json["results"] for seed in (1, 1, 2))
    assert first == again != other


def test_the_number_of_threads_changes_nothing():
    command = [sys.executable, "-m", "iolopt", "elp-ml", saved(clinic_frame(390)), "-f", "srkt", "--json"]
    outputs = [
        subprocess.check_output(
            [*command, "-c", written(QUICK)],
            env=os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": threads},
        )
        for threads in ("1", "4")
    ]
    assert outputs[0] == outputs[1]


def test_progress_is_told():
    told = []
    token = progress.listener.set(lambda *step: told.append(step))
    elp_ml(Clinic().simulate(60, 1), formulas=["srkt"], elp={"folds": 2, "learning_curve": False})
    progress.listener.reset(token)
    assert ("Learning for SYNTHETIC", 0, 3) in told
    assert told[-1][1] == told[-1][2]


@pytest.mark.parametrize(
    ("setting", "named"),
    [("folds: 1", "elp.folds"), ("inputs: [seq]", "elp.inputs"), ("inputs: [iol_power]", "elp.inputs")],
)
def test_bad_settings_are_refused(setting, named):
    assert named in refusal("elp-ml", saved(clinic_frame()), "-c", written(f"elp: {{{setting}}}"))
