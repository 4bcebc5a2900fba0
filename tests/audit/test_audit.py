"""The audit, against plain pandas and planted causes."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import iolopt as api
from iolopt.jobs.sample import sheet_columns
from iolopt.simulation import Calculator, Clinic
from iolopt.stats.case_mix import adjusted
from tests.support import CASES, codes, iolopt, refusal, saved

YEAR = CASES / "clinic-year"
DATA = YEAR / "biometry.csv", YEAR / "records.xlsx"
TRUTH = Calculator("castrop", {"C": 0.35, "H": 0.05, "R": 0.3})


@pytest.fixture(scope="module")
def year():
    return api.audit(DATA, YEAR / "by-hand.yaml")


@pytest.fixture(scope="module")
def records():
    rows = pd.read_excel(DATA[1], engine="openpyxl")
    seq = rows["Post-op Sphere"] + rows["Post-op Cyl"] / 2
    return rows.assign(error=(seq - rows["Barrett Predicted"]).round(6), from_target=seq - rows["Target Refraction"])


def within(errors, limit=0.5):
    return pytest.approx((errors.dropna().abs() <= limit).mean())


def planned(eyes=600, seed=1, promise=TRUTH, **clinic):
    simulated = Clinic(truth=TRUTH, chooses_with=promise, **clinic).simulate(eyes, seed)
    return pd.DataFrame(sheet_columns(replace(simulated, predictions={"Plan": promise.refraction(simulated).round(2)})))


def audit(frame, **options):
    return api.audit(frame, predictions=["Plan"], **options)


def test_the_shares_are_those_of_a_plain_count(year, records):
    overall, errors = year.overall, records.error
    assert (overall.against, overall.eyes, overall.operations) == ("Barrett Predicted", errors.count(), len(records))
    assert (overall.metrics.within["0.5"], overall.metrics.within["1"]) == (within(errors), within(errors, 1))
    hits = (errors.abs() <= 0.5).sum()
    assert overall.bounds == pytest.approx((hits / len(errors), (hits + errors.isna().sum()) / len(errors)))
    for own in year.surgeons:
        theirs = errors[records.Surgeon == own.surgeon]
        assert (own.operations, own.refracted, own.metrics.within["0.5"]) == (
            len(theirs),
            theirs.count(),
            within(theirs),
        )
    months = records["Date of Surgery"].dt.strftime("%Y-%m")
    assert {own.name: own.eyes for own in year.periods} == errors.groupby(months).count().to_dict()
    assert sorted(miss.row - 2 for miss in year.misses) == records.index[errors.abs() > 1].tolist()


def test_every_operation_is_accounted_for(year, records):
    rows = [row.row - 2 for row in (*year.data.excluded, *year.data.pending)]
    assert sorted(rows) == records.index[records.error.isna()].tolist()
    for kind in (year.surgeons, year.lenses, year.biometers, year.periods):
        assert (sum(own.operations for own in kind), sum(own.eyes for own in kind)) == (len(records), year.data.used)


def test_each_benchmark_counts_its_own_eyes():
    frame = planned(200).assign(bcva="6/6", notes="")
    frame.loc[:9, "notes"], frame.loc[10:14, "notes"], frame.loc[15:19, "notes"] = "PCR", "sulcus IOL", "LASIK"
    frame.loc[20:29, "bcva"], frame.loc[30:39, "bcva"] = "6/18", "6/12"
    gale, _, eurequo = audit(frame).benchmarks
    errors = (frame.seq - frame.Plan).round(6)
    assert (gale.eyes, gale.metrics.within["0.5"]) == (175, within(errors.drop([*range(15), *range(20, 30)])))
    assert (eurequo.eyes, eurequo.metrics.within["0.5"]) == (200, within(errors))
    assert gale.intervals["0.5"][0] < gale.metrics.within["0.5"] < gale.intervals["0.5"][1]


@pytest.mark.parametrize("files", [DATA[1:], DATA])
def test_it_needs_no_biometry_and_no_answer_about_it(files, records):
    report = iolopt("audit", *files, "--json").json
    assert (report["overall"]["against"], report["overall"]["metrics"]["within"]["0.5"]) == (
        "target",
        within(records.from_target),
    )
    assert "misses-not-modelled" in codes(report["findings"])


def test_only_what_cannot_be_true_leaves():
    frame = planned(100)
    frame.loc[0, "seq"], frame.loc[1, "al"], frame.loc[2, "iol_power"], frame.loc[3, "seq"] = 25, 2.4, 215, 6
    run = audit(frame)
    assert (run.overall.eyes, run.misses[0].row) == (99, 5)
    assert [(row.row, row.formulas is None) for row in run.data.excluded] == [(2, True), (3, False), (4, False)]


def test_an_outcome_that_copies_the_target_and_a_file_without_a_promise_stop_it():
    frame = planned(100).drop(columns="Plan")
    assert "looks like the target" in refusal("audit", saved(frame.assign(seq=frame.target)))
    assert "what was promised" in refusal("audit", saved(frame.drop(columns="target")))


def test_the_same_period_a_year_before():
    frame = planned()
    days, errors = frame.surgery_date.astype(str), (frame.seq - frame.Plan).round(6)
    run = audit(frame, since="2026-02-01", until="2026-07-31")
    now, before = (errors[days.between(f"{year}-02-01", f"{year}-07-31")] for year in (2026, 2025))
    assert (run.overall.eyes, run.overall.year_before.eyes) == (len(now), len(before))
    assert run.overall.year_before.metrics.within["0.5"] == within(before)
    assert sum(own.year_before.eyes for own in run.surgeons) == len(before)


def test_whoever_takes_the_short_eyes_is_not_blamed_and_an_offset_is_found():
    frame = planned(2000).drop(columns="patient")
    rng, short = np.random.default_rng(0), frame.al < 22.8
    frame["seq"] += (short * rng.normal(0, 0.6, len(frame))).round(2)
    frame["surgeon"] = np.where(short & (rng.random(len(frame)) < 0.8), "Short", rng.choice(list("ABCD"), len(frame)))
    frame.loc[frame.surgeon == "D", "seq"] += 0.5
    surgeons = {own.surgeon: own for own in audit(frame).surgeons}
    assert surgeons["Short"].metrics.within["0.5"] < surgeons["A"].metrics.within["0.5"] - 0.2
    assert [name for name, own in surgeons.items() if own.outlier] == ["D"]


def test_fellow_eyes_count_as_one_where_they_are_copies():
    values, unit = np.random.default_rng(0).normal(size=400), np.arange(400) % 2
    one = adjusted(values, np.empty((0, 400)), unit, np.arange(400))
    both = adjusted(np.tile(values, 2), np.empty((0, 800)), np.tile(unit, 2), np.tile(np.arange(400), 2))
    expected = values.std() * np.sqrt(2 / 200)
    assert [own.against(np.ones(2, dtype=bool))[1][0] for own in (one, both)] == pytest.approx([expected] * 2, rel=0.01)


def test_planted_causes_are_named():
    frame = planned(800).assign(notes="")
    sides = frame[frame.duplicated("patient", keep=False)].index[:2]
    single = frame[~frame.duplicated("patient", keep=False) & frame.al.between(23, 25)]
    (recorded, unrecorded, laser), myopic = (
        single.query("target > -1").index[:3],
        single.query("target < -1.9").index[0],
    )
    frame.loc[recorded, ["iol_power", "seq"]] = frame.iol_power[recorded] + 3, frame.Plan[recorded] - 2.1
    frame.loc[unrecorded, "seq"] = frame.Plan[unrecorded] + 2.75
    frame.loc[laser, ["notes", "seq"]] = "s/p LASIK", frame.Plan[laser] + 1.75
    frame.loc[myopic, "seq"] *= -1
    frame.loc[sides, "Plan"] = [-0.1, -2.1]
    frame.loc[sides, "seq"] = [-2.0, -0.25]
    causes = {miss.row - 2: miss for miss in audit(frame).misses}
    expected = {recorded: "power", unrecorded: "power", laser: "unsuitable", myopic: "sign"}
    assert {row: causes[row].cause for row in (*expected, *sides)} == expected | dict.fromkeys(sides, "switched-sides")
    assert f"fits about {frame.iol_power[recorded] - 3:g} D" in causes[recorded].detail
    assert causes[sides[0]].fellow_error == pytest.approx(1.85)


def test_a_wrong_constant_and_a_poor_formula_are_named_and_their_misses_avoided():
    wrong = audit(planned(promise=Calculator("castrop", {"C": 0.35, "H": -0.5, "R": 0.3})))
    assert np.mean([miss.cause == "constant" for miss in wrong.misses]) > 0.9
    assert wrong.with_constants.avoided > 0.9 * wrong.with_constants.misses > 50
    poor = audit(planned(1500, promise=Calculator("srkt", {"A": 119.0})))
    assert np.mean([miss.cause == "formula" for miss in poor.misses]) > 0.7
    assert (
        poor.with_formula.avoided
        > 0.9 * poor.with_formula.misses
        > 2 * poor.with_constants.avoided - 2 * poor.with_constants.added
    )


@pytest.mark.every_format
def test_no_output_holds_a_name_a_number_a_birth_date_or_free_text():
    frame = planned(120).assign(surname="Secretname", dob="1947-03-19", notes="LASIK in Secretville")
    frame = frame.assign(patient="9" + frame.patient.str[3:] + "77", surgeon=frame.surgeon + " Secret")
    frame.loc[3:, "notes"], frame.loc[0, "seq"] = "Secret remark", 3
    options = "--uses", "Plan", "--surgeon-codes", "--exclude", "surgeon=Surgeon C Secret", "--format", "svg"
    run = iolopt(
        "audit", saved(frame), *options, *(f"--format={name}" for name in ("html", "xlsx", "json", "csv")), "-o", "out"
    )
    cells = [str(cell.value) for sheet in openpyxl.load_workbook("out/results.xlsx") for row in sheet for cell in row]
    files = [path.read_text(encoding="utf-8") for path in Path("out").glob("*.*") if path.suffix != ".xlsx"]
    text = " ".join([run.out, run.err, *cells, *files])
    assert not [
        word
        for word in (
            "Secret",
            "1947-03",
            *(f'"{own}"' for own in frame.patient),
            *(f",{own}," for own in frame.patient),
        )
        if word in text
    ]
    assert [own["surgeon"] for own in json.loads(Path("out/report.json").read_text())["surgeons"]] == ["S1", "S2"]
