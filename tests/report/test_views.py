"""The page, the workbook, the CSV files and report.json are views of one result."""

import base64
import csv
import hashlib
import json
import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import numpy as np
import openpyxl
import pandas as pd
import pytest

import iolopt as api
from iolopt.report.figures.figure import MOST_GROUPS
from iolopt.report.figures.optimise import figures
from iolopt.report.figures.svg import svgs
from iolopt.simulation import Clinic
from iolopt.stats.trends import line_with_band
from tests.support import ROOT, SAMPLE_XLSX, clinic_frame, iolopt, saved

pytestmark = pytest.mark.every_format

SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "docs" / "report.schema.json").read_text()))
HOSTILE_LENS = "=1+1 <script>alert(1)</script> [bold]$x^{$ ../晶体\x1b[31m"
HOSTILE_HEADER = "_@SUM(A1) <b>$\\bad$"
COMMANDS = {
    "optimise": (["--constants", "A=118.9", "--group-by", "surgeon", "--prediction", HOSTILE_HEADER], 7),
    "audit": (["--prediction", HOSTILE_HEADER], 3),
    "bootstrap": (["--resamples", 200], 4),
    "compare": (["--prediction", HOSTILE_HEADER, "--solvers"], 6),
    "elp-ml": ([], 3),
    "predict": (["--constants", "A=118.9"], 0),
    "check": ([], 0),
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data + " "

    @property
    def drawings(self):
        return [ElementTree.fromstring(base64.b64decode(link.partition("base64,")[2])) for link in self.links]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_writes_every_view_and_users_text_stays_text(command):
    arguments, drawn = COMMANDS[command]
    frame = clinic_frame(130).assign(lens=HOSTILE_LENS, surgeon=["+Dr A", "-Dr <i>B"] * 65)
    frame[HOSTILE_HEADER] = frame.seq + np.random.default_rng(0).normal(0, 0.4, 130).round(2)
    frame.loc[4, "al"] = 2.4
    formulas = [] if command in ("audit", "check", "predict") else ["-f", "srkt", "-f", "haigis"]
    run = iolopt(command, saved(frame, "=eyes&co.csv"), *formulas, *arguments, "-o", "out")
    assert run.status == 0, run.err
    assert "\x1b" not in run.out + run.err
    assert ("<b>$\\bad$" if command == "audit" else "[bold]$x^{$ ../晶体") in run.out
    assert sorted(path.name for path in Path().iterdir() if path.is_dir()) == ["out"]

    SCHEMA.validate(json.loads(Path("out/report.json").read_text()))
    page = Page("out/report.html")
    assert not page.tags & {"script", "i", "link", "a"}
    assert all(link.startswith("data:image/svg+xml;base64,") for link in page.links)
    assert len(page.drawings) == drawn
    assert "<script>alert(1)</script>" in page.text
    assert re.search("AL (2.4 )?is outside", page.text)

    workbook = openpyxl.load_workbook("out/results.xlsx")
    assert workbook.sheetnames[0] == "Summary"
    assert not any(cell.data_type == "f" for sheet in workbook for row in sheet.iter_rows() for cell in row)
    for path in Path("out").glob("*.csv"):
        with path.open(encoding="utf-8-sig", newline="") as file:
            risky = [cell for row in csv.reader(file) for cell in row if cell.startswith(("=", "+", "-", "@"))]
        assert all(re.fullmatch(r"-[\d.]+(e[-+]\d+)?", cell) for cell in risky), path


def test_the_views_agree_and_say_how_to_repeat_the_run():
    assert iolopt("optimise", SAMPLE_XLSX, "--constants", "A=119", "--seed", 77, "-o", "out").status == 0
    srkt = json.loads(Path("out/report.json").read_text())["results"][0]
    text, workbook = Page("out/report.html").text, openpyxl.load_workbook("out/results.xlsx")
    assert text.index(f"Change to A = {srkt['rounded']['A']:.2f}") < text.index("Figures") < text.index("This run")
    assert hashlib.sha256(SAMPLE_XLSX.read_bytes()).hexdigest() in text
    assert re.search(r"Seed\s+77", text)
    assert workbook["Summary"]["A3"].value.endswith(srkt["verdict"]["sentence"])

    sheet = workbook["Constants"]
    fitted = sheet.cell(2, [cell.value for cell in sheet[1]].index("Fitted") + 1)
    assert (fitted.value, fitted.number_format) == (pytest.approx(srkt["constants"]["A"]), "0.0000")
    assert (sheet.freeze_panes, int(sheet.column_dimensions["B"].width)) == ("A2", len("Castrop 2021") + 3)
    assert pd.read_csv("out/constants.csv").fitted[0] == pytest.approx(srkt["constants"]["A"])


@pytest.mark.parametrize("command", ["optimise", "bootstrap", "compare", "elp-ml"])
@pytest.mark.parametrize("eyes", [1, 4, 23])
def test_tiny_groups_still_give_whole_reports(command, eyes):
    run = iolopt(command, saved(clinic_frame(eyes)), "-f", "haigis", "-o", "out")
    assert run.status == 0, run.err
    SCHEMA.validate(json.loads(Path("out/report.json").read_text()))


def test_the_schema_refuses_a_wrong_report():
    report = api.optimise(clinic_frame(), formulas=["srkt"]).to_dict()
    assert SCHEMA.is_valid(report)
    report["results"][0]["advice"] = "maybe"
    assert not SCHEMA.is_valid(report)


def test_figures_stay_small_with_many_eyes_and_few_with_many_groups():
    many_eyes = figures(api.optimise(Clinic().simulate(30_000, 1), formulas=["srkt"]))
    assert len(svgs(many_eyes[1:2])[0]) < 200_000
    frame = clinic_frame(1500, fellow_share=0).assign(lens=[f"L{number % 50}" for number in range(1500)])
    assert len(figures(api.optimise(frame, formulas=["srkt"]))) <= 1 + 4 * MOST_GROUPS


def test_a_trends_band_is_the_usual_one_for_independent_and_even_errors():
    rng = np.random.default_rng(0)
    measure, errors, at = rng.normal(24, 1.4, 5000), rng.normal(0, 0.4, 5000), np.array([21.0, 24.0])
    line, margin = line_with_band(errors, measure, np.arange(5000), at, 0.95)
    assert line == pytest.approx(np.polyval(np.polyfit(measure, errors, 1), at))
    assert margin == pytest.approx(1.96 * 0.4 * np.sqrt((1 + ((at - 24) / 1.4) ** 2) / 5000), rel=0.05)
