"""The constants sheet, and the views that follow the clinic's formula."""

import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import iolopt as api
from iolopt.report.figures.optimise import figures
from iolopt.simulation import Calculator
from tests.support import CASES, clinic_frame, iolopt, saved

YEAR = CASES / "clinic-year"
DATA = YEAR / "biometry.csv", YEAR / "records.xlsx"


@pytest.fixture(scope="module")
def year():
    return api.optimise(DATA, YEAR / "by-hand.yaml")


def test_a_row_that_says_keep_shows_no_other_number():
    file = saved(clinic_frame(100, truth=Calculator("srkt", {"A": 119.06})))
    run = iolopt("optimise", file, "--constants", "A=119.0")
    assert "keep" in run.out
    assert set(re.findall(r"11\d\.\d+", run.out)) == {"119.00"}


def test_the_sheet_is_for_the_biometer_in_use_and_the_figures_for_the_clinics_formula(year):
    assert {(row.group["biometer"], row.formula) for row in year.sheet} == {("ARGOS", "Barrett Predicted")}
    assert len(year.sheet) == 6
    captions = " ".join(figure.caption for figure in figures(year))
    assert "SN60WF, ARGOS, Barrett Predicted" in captions
    assert not re.search("Castrop|IOLMaster", captions)


def test_the_sheet_of_eyes_has_the_columns_the_surgeon_the_month_and_filters(year):
    folder = api.save(year, "out", ["xlsx", "csv"])
    eyes, records = pd.read_csv(folder / "each_eye.csv").set_index("row"), pd.read_excel(DATA[1], engine="openpyxl")
    records = records.set_axis(records.index + 2).loc[eyes.index]
    assert eyes["Kane Predicted_predicted"].tolist() == pytest.approx(records["Kane Predicted"].tolist(), nan_ok=True)
    assert eyes.surgeon.tolist() == records.Surgeon.tolist()
    assert eyes.month.tolist() == records["Date of Surgery"].dt.strftime("%Y-%m").tolist()
    assert eyes.target.tolist() == records["Target Refraction"].tolist()
    assert openpyxl.load_workbook(folder / "results.xlsx")["Each eye"].auto_filter.ref.endswith(str(len(eyes) + 1))


def test_without_constants_in_use_each_lens_has_one_line_and_nothing_is_said_twice():
    options = "--keratometer-index", 1.3375, "--toric-power", "equivalent"
    lines = iolopt("optimise", *DATA, *options).out.splitlines()
    (workhorse,) = (line for line in lines if line.startswith("SN60WF, ARGOS "))
    assert len(re.findall(r"\d\.\d\d", workhorse)) == 9
    assert len(lines) < 30
    assert not any("bounds" in line for line in lines)
    assert sum("Surgeon D" in line for line in lines) <= 1


def test_a_mistyped_power_is_named_before_routine_gaps():
    frame = clinic_frame(80)
    frame.loc[:12, "al"] = None
    frame.loc[60, "iol_power"] = 2.1
    for command in (["optimise", "--constants", "A=119.2"], ["bootstrap", "--resamples", 20]):
        text = iolopt(*command, saved(frame), "-f", "srkt").out
        assert "row 62" in text.partition("AL is missing")[0]


def test_bootstrap_leads_with_the_clinics_formula():
    run = iolopt("bootstrap", *DATA, "-c", YEAR / "by-hand.yaml", "--resamples", 20, "-f", "srkt")
    assert re.search(r"SN60WF, ARGOS +Barrett Predicted +A = 119\.\d\d", run.out.partition("\n\n")[0])
    assert "IOLMaster" not in run.out


@pytest.mark.every_format
def test_the_page_is_a_sheet_to_sign_with_the_rest_folded():
    iolopt("optimise", saved(clinic_frame(60)), "--constants", "A=118.5", "-o", "out")
    sheet, _, rest = Path("out/report.html").read_text(encoding="utf-8").partition("<details>")
    assert all(words in sheet for words in ("Constants sheet", "Entered by", "Contents"))
    assert "Castrop" not in sheet
    assert "Castrop" in rest


def test_help_shows_the_common_options_first():
    text = iolopt("optimise", "--help").out
    order = [
        text.index(words) for words in ("Common options", "  --constants", "  --quiet", "Reading the", "  --scale")
    ]
    assert order == sorted(order)


def test_constants_that_cannot_be_those_in_use_are_questioned():
    file = saved(clinic_frame(60))
    swapped, sound = (
        iolopt("optimise", file, "--constants", own, "--quiet").out
        for own in ("a0=1,a1=0.1,a2=0.4", "a0=1,a1=0.4,a2=0.1")
    )
    assert "check how they were typed" in swapped
    assert "typed" not in sound


def test_biometers_under_an_unknown_header_are_not_pooled_in_silence():
    frame = clinic_frame(60).assign(Kit=["IOLMaster 700", "Argos"] * 30)
    with pytest.raises(api.InputError, match="'Kit' looks like the biometer"):
        api.optimise(frame)
    assert len(api.optimise(frame.assign(Kit="Argos"), formulas=["srkt"]).results) == 1
