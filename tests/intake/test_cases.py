"""Exports that were once misread, through the command line. The expected values are those of their tidy twins."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.support import iolopt, refusal, saved

READING, LAYOUTS = (Path(__file__).parent / "cases" / name for name in ("reading", "layouts"))
INDEX = ("--keratometer-index", "1.3375")
CLEAN = pd.read_csv(READING / "clean.csv")


def report(*arguments, formula="srkt"):
    return iolopt("optimise", *arguments, "-f", formula, "--json").json


def fits(*arguments, formula="srkt"):
    results = report(*arguments, formula=formula)["results"]
    return sorted((result["eyes"], round(next(iter(result["constants"].values())), 3)) for result in results)


def confirmed(*arguments):
    """After one stop, with the proposals as they were written."""
    assert "Proposed: " in refusal("optimise", *arguments)
    assert iolopt("check", *arguments, "--write-config", "proposed.yaml").status == 2
    return fits(*arguments, "-c", "proposed.yaml")


def exports(folder):
    return [path for path in sorted((LAYOUTS / folder).iterdir()) if path.name != "clean.csv"]


@pytest.mark.parametrize("folder", ["checkboxes", "coded-lenses", "event-rows", "side-in-the-name", "three-files"])
def test_a_layout_that_needs_no_question(folder):
    assert fits(*exports(folder), *INDEX) == fits(LAYOUTS / folder / "clean.csv", *INDEX)


@pytest.mark.parametrize("folder", ["glued-units", "hundredths", "italian"])
def test_a_layout_that_needs_one_confirmation(folder):
    assert confirmed(*exports(folder), *INDEX) == fits(LAYOUTS / folder / "clean.csv", *INDEX)


@pytest.mark.parametrize("name", ["renamed-outcome", "sign-column.csv", "subfolder", "unsigned-cylinder.csv"])
def test_one_confirmation_gives_the_clean_result(name):
    assert confirmed(READING / name) == [(120, pytest.approx(119.17, abs=0.005))]


def test_a_file_for_each_lens():
    folder = READING / "file-per-lens"
    assert confirmed(folder) == sorted(fit for path in folder.iterdir() for fit in fits(path))


@pytest.mark.parametrize(
    ("name", "sound"),
    [("filled-down.csv", CLEAN[:100]), ("false-outcomes.xlsx", CLEAN[:90]), ("remarks.csv", CLEAN[9:])],
)
def test_only_the_sound_eyes_count(name, sound):
    assert fits(READING / name) == fits(saved(sound))


def test_a_qualifier_and_the_names_of_months_are_read():
    assert fits(READING / "aqueous-depth.csv", formula="haigis-a0") == [(120, pytest.approx(1.51, abs=0.005))]
    assert fits(READING / "month-names.csv", "--since", "2026-01") == fits(READING / "clean.csv")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("target-copied.csv", "never measured"),
        ("lost-minus.csv", "no other outcome is negative"),
        ("total-power.csv", "Total corneal power"),
        ("ultrasound.csv", "ultrasound length"),
        ("toric-cell.csv", "--toric-power"),
        ("ditto-marks.csv", "row 21"),
    ],
)
def test_a_stop_names_the_cause_and_proposes_nothing(name, cause):
    message = refusal("optimise", READING / name, *INDEX)
    assert cause in message
    assert "Proposed" not in message


def test_a_cylinder_in_the_cell_of_the_power():
    assert fits(READING / "toric-cell.csv", "--toric-power", "sphere") == fits(READING / "clean.csv")


def test_no_identifier_gets_out():
    shown = refusal("check", READING / "row-as-header.csv")
    shown += refusal("optimise", READING / "names-as-groups.csv", "--group-by", "Pt")
    assert not any(secret in shown for secret in ("SURNAME", "1941", "77000"))


@pytest.mark.every_format
def test_results_in_the_folder_of_exports_are_no_more_eyes():
    Path("exports").mkdir()
    shutil.copy(READING / "clean.csv", "exports")
    first, second = (report("exports", "--out", "exports", "--format", "xlsx", "--format", "csv") for _ in range(2))
    assert (second["results"], second["data"]) == (first["results"], first["data"])


def test_switched_sides_are_named_and_stop_nothing():
    switched, clean = (LAYOUTS / "switched-sides" / name for name in ("eyes.csv", "clean.csv"))
    changed = set(pd.read_csv(switched).compare(pd.read_csv(clean)).index + 2)
    (finding,) = (own for own in report(switched)["findings"] if own["code"] == "sides-look-switched")
    assert len(finding["pairs"]) >= 3
    assert {row for pair in finding["pairs"] for row in pair} <= changed
    assert "sides-look-switched" not in str(report(clean)["findings"])


def test_a_constant_of_another_formula_is_named():
    run = iolopt("optimise", *exports("wrong-constant"), "--prediction", "Barrett", "--uses", "Barrett")
    assert "constant_used" in run.out
    assert "rows 2, 7, 12" in " ".join(run.out.split())


def test_a_biometer_named_over_the_k_values_measured_the_length_too():
    iolopt("check", *exports("italian"), *INDEX, "--write-config", "proposed.yaml")
    found = fits(*exports("italian"), *INDEX, "-c", "proposed.yaml", formula="castrop")
    assert found == fits(LAYOUTS / "italian" / "clean.csv", *INDEX, formula="castrop")
