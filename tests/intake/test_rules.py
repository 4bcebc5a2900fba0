import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import iolopt as api
from iolopt.jobs.report import Account
from iolopt.simulation import Clinic
from tests.intake.forms import BASIC, CLEAN, as_text, assert_same, changed, left_out, load, rows_of
from tests.support import iolopt, refusal, saved, written


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("al", 13.9),
        ("al", 40.1),
        ("r1", 4.9),
        ("r2", 11.6),
        ("acd", 0.7),
        ("lt", 8.1),
        ("cct", 0.95),
        ("wtw", 7.9),
        ("iol_power", 60.5),
        ("seq", -15.25),
    ],
)
def test_impossible_values(name, value):
    (reason,) = left_out(changed(CLEAN, name, {5: value})).values()
    assert f" {value} is outside" in reason


@pytest.mark.parametrize(
    "header",
    [
        "Prior LASIK",
        "PRK",
        "RK (y/n)",
        "Keratoconus",
        "Sulcus IOL",
        "Combined surgery",
        "Complications",
        "IOL exchange",
        "Enhancement",
        "Ultrasound",
        "Exclude",
    ],
)
def test_a_column_that_marks_eyes(header):
    cells = dict(enumerate(["Yes", 1, "x", "None", "No", 0, "Unknown", "none recorded", "no complications"]))
    frame = changed(BASIC, header, cells)
    assert list(left_out(frame)) == [2, 3, 4]
    assert_same(frame, ignore=[header])


def test_notes_are_searched_with_their_negations():
    notes = [
        "post-LASIK",
        "non-toric lens in sulcus",
        "no pain, had PRK",
        "no LASIK",
        "uncomplicated",
        "Keratoconus: no",
        "works as a clerk",
        "no history of LASIK or PRK",
    ]
    assert list(left_out(changed(BASIC, "Comments", dict(enumerate(notes))))) == [2, 3, 4]
    assert list(left_out(changed(BASIC, "biometer", {0: "A-scan"}, "Lenstar"))) == [2]
    assert_same(BASIC.assign(**{"Ultrasound time": np.arange(60) + 0.5}))


def test_without_such_a_column_the_report_says_whose_job_it_was():
    assert any("must have been removed" in note for note in Account.of(load(BASIC).ledger).notes)
    assert not any("must have been removed" in note for note in Account.of(load(BASIC.assign(LASIK="no")).ledger).notes)


def test_predict_keeps_eyes_without_outcomes_but_not_marked_ones():
    frame = changed(CLEAN.assign(seq=None, acuity=0.1), "LASIK", {0: "yes"})
    run = api.predict(frame, current={"srkt": {"A": 119}})
    assert [eye.row for eye in run.predictions] == list(range(3, 62))
    assert not run.data.pending


@pytest.mark.parametrize(
    ("header", "options", "cells"),
    [
        ("CDVA (logMAR)", {}, [0.2, "CF", 0.1, -0.1, ""]),
        ("CDVA decimal", {}, ["0,63", "HM", 0.8, "1.0p", ""]),
        ("Post-op BCVA", {}, ["20/30", "6/9", "20/25-2", "6/7.5", "n/a"]),
        ("acuity", {}, [datetime.date(2025, 9, 6), "LP", datetime.date(2025, 6, 6), "10/10", ""]),
        ("acuity", {"acuity_scale": "letters"}, [75, 20, 80, 90, ""]),
        ("acuity", {"acuity_scale": "decimal", "minimum_acuity": 0.5}, [0.4, 0.1, 0.5, 0.63, ""]),
    ],
)
def test_acuity(header, options, cells):
    assert list(left_out(changed(BASIC, header, dict(enumerate(cells))), **options)) == [2, 3]


def test_acuity_needs_its_scale_and_only_corrected_acuity_after_surgery_counts():
    assert "--acuity-scale" in refusal("optimise", saved(BASIC.assign(acuity=0.1)))
    assert_same("eyes.csv", minimum_acuity=0)
    assert_same(BASIC.assign(**{"UDVA": "20/200", "Pre-op BCVA": "20/200", "VA": "20/200"}))


def test_the_follow_up_window():
    days = pd.to_timedelta([27, 190, -3, 28, 183, 34, 85, 35, 84, *[60] * 51], "D")
    frame = changed(
        CLEAN.assign(refraction_date=pd.to_datetime(CLEAN.surgery_date) + days), "refraction_date", {20: None}
    )
    assert sorted(left_out(frame)) == [2, 3, 4]
    assert sorted(left_out(frame, follow_up_weeks=[5, 12])) == [2, 3, 4, 5, 6, 7, 8]
    assert list(left_out(BASIC.assign(**{"Follow-up (weeks)": [1, *[6] * 59]}))) == [2]


def test_the_refraction_distance_is_converted():
    np.testing.assert_allclose(load(BASIC, refraction_distance=4).eyes.seq, BASIC.seq - 0.0833, atol=1e-4)


def test_a_recent_surgery_without_a_refraction_is_pending_and_no_fault():
    ledger = load(
        changed(CLEAN, "seq", {0: None, 59: None, 58: ""}), exclude={"row": [10]}, since=CLEAN.surgery_date[0]
    ).ledger
    assert ([row.row for row in ledger.pending], [row.row for row in ledger.excluded]) == ([60, 61], [10, 2])
    assert (ledger.used, ledger.faulty_share, ledger.last_surgery) == (56, 1 / 57, CLEAN.surgery_date.max())


@pytest.mark.parametrize(
    "style",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y 08:30", "%Y%m%d", "%d-%b-%y", "%B %d, %Y", "%Y/%m/%d", "%Y-%m-%dT08:30:00"],
)
def test_dates(style):
    frame = CLEAN.assign(surgery_date=[day.strftime(style) for day in CLEAN.surgery_date])
    assert load(saved(frame)).eyes.surgery_date.tolist() == CLEAN.surgery_date.tolist()


def test_a_workbook_s_day_numbers_are_dates():
    assert load(BASIC.assign(surgery_date=45658)).ledger.last_surgery == datetime.date(2025, 1, 1)


def test_ambiguous_dates_stop_a_run_only_where_they_are_used():
    frame = BASIC.assign(surgery_date=["03/04/2025", "05/05/2025"] * 30)
    cohort = assert_same(frame)
    assert np.isnat(cohort.eyes.surgery_date).all()
    assert cohort.ledger.last_surgery is None
    assert any("date_order" in note for note in Account.of(cohort.ledger).notes)
    assert "--date-order" in refusal("optimise", saved(frame), "--since", "2025-04-01")
    assert "--date-order" in refusal("optimise", saved(frame.assign(refraction_date="2025-06-20")))
    assert [len(load(frame, since="2025-04-01", date_order=order).eyes) for order in ("dmy", "mdy")] == [60, 30]


def test_dates_that_a_spreadsheet_has_half_converted_are_not_trusted():
    days = [
        datetime.date(day.year, day.day, day.month) if day.day <= 12 else f"{day:%d/%m/%Y}"
        for day in CLEAN.surgery_date
    ]
    assert "swapped" in refusal("optimise", saved(CLEAN.assign(surgery_date=days), "eyes.xlsx"), "--since", "2025")


def test_since_and_until():
    year = pd.to_datetime(CLEAN.surgery_date).dt.year
    assert assert_same(CLEAN, CLEAN[year == 2025], since="2025-01-01", until=2025).ledger.faulty_share == 0
    recent = BASIC.assign(surgery_date=[datetime.date.today() - datetime.timedelta(days) for days in (360, 370)] * 30)
    for since in ("12 months", "the last 12 months", "1y", "last year", "52 weeks ago"):
        assert_same(recent, BASIC[::2], since=since)
    assert_same(recent, BASIC[1::2], until="12 months")
    assert "is not a date" in refusal("optimise", saved(CLEAN), "--since", "spring")
    assert "later than" in refusal("optimise", "eyes.csv", "--since", "2026", "--until", "2025")
    assert "outside the chosen dates: 60" in refusal("optimise", "eyes.csv", "--since", "2040")
    assert "need dates" in refusal("optimise", saved(BASIC), "--since", "2025")


def test_exclude():
    assert_same(
        CLEAN,
        CLEAN[(CLEAN.surgeon == "Surgeon C") & (CLEAN.eye == "OS")],
        exclude={"Surgeon": ["surgeon a", "Surgeon B"], "eye": ["right"]},
    )
    assert_same(BASIC.assign(lens=["SN6AT3", "XY1"] * 30), BASIC[1::2], exclude={"lens": ["SN6AT*"]})
    assert "no row has 'Surgeon Z'" in Account.of(load(CLEAN, exclude={"surgeon": "Surgeon Z"}).ledger).warnings[0]
    assert "Did you mean 'surgeon'" in refusal("optimise", saved(CLEAN), "--exclude", "surgon=A")
    eyes = Clinic().simulate(60, 3)
    assert_same(eyes, CLEAN[CLEAN.surgeon != "Surgeon A"], exclude={"surgeon": ["Surgeon A"]})


def test_nothing_that_identifies_a_patient_is_shown_and_the_input_is_unchanged():
    frame = changed(
        CLEAN.assign(patient=np.arange(60) + 9876500, Name="Zebedee", DOB="1941-02-03"),
        "al",
        {1: "Zebedee", 2: 9876502},
    )
    frame = changed(changed(frame, "eye", {3: "Zebedee"}), "Notes", {4: "Zebedee had LASIK"})
    name = as_text([["Zebedee", "1941-02-03"], *rows_of(pd.concat([frame, frame[-1:]]))])
    before = Path(name).read_bytes()
    options = ["--exclude", "patient=9876507", "--exclude", "patient=9876599", "--exclude", "Name=Zebedee2"]
    runs = [
        iolopt("optimise", name, "-o", "out", *options),
        iolopt("check", name, "--write-config", "start.yaml", *options),
    ]
    shown = [text for run in runs for text in (run.out, run.err)]
    shown += [
        path.read_text("utf-8") for path in (Path("start.yaml"), *Path("out").glob("*.*")) if path.suffix != ".xlsx"
    ]
    assert 9 in [row["row"] - 1 for row in json.loads(Path("out/report.json").read_text())["data"]["excluded"]]
    shown += [
        refusal("optimise", name, *more)
        for more in (["--group-by", "patient"], ["--group-by", "DOB"], ["--exclude", "9876507"])
    ]
    shown.append(refusal("optimise", name, "-c", written("exclude: [9876507]")))
    shown.append(refusal("check", as_text(rows_of(frame.assign(eye="R", sex="N"))[1:], "headless.csv")))
    assert not [text for text in shown if any(secret in text for secret in ("98765", "9.8765", "Zebedee", "1941-"))]
    assert Path(name).read_bytes() == before
