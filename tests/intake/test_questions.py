"""Other members of each kind, and what a question holds."""

import io
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import iolopt as api
from iolopt.intake.cells.dates import month_named
from iolopt.intake.cells.numbers import UNREADABLE, refraction
from iolopt.intake.interview import Unanswered
from tests.intake.forms import BASIC, CLEAN, as_text, assert_same, changed, left_out, load, rows_of, with_k
from tests.support import clinic_frame, iolopt, refusal, saved, written
from validation.reading import miss

LARGE = clinic_frame(150, seed=7)[["patient", "eye", "surgery_date", "al", "acd", "r1", "r2", "iol_power", "seq"]]
FIXTURES = Path(__file__).parent / "files"
TENTH = LARGE.index % 10 == 0
NO_OUTCOME = LARGE.drop(columns="seq")
NOISE = np.random.default_rng(0).integers(-2, 3, 150) / 4


def asked(data, **options):
    with pytest.raises(Unanswered) as stop:
        load(data, **options)
    return {question.code: question for question in stop.value.questions if question.stops}


@pytest.mark.parametrize("seed", [1, 2, 5])
def test_meaningless_headers_among_decoys(seed):
    assert miss(60, seed) < 0.005


def test_one_stop_holds_every_question_and_the_configuration_shows_what_stays_open():
    frame = with_k(LARGE).rename(columns={"al": "Pituus", "seq": "Tulos"}).assign(Tuote=["SN60WF", "ZCB00"] * 75)
    run = iolopt("check", saved(frame), "--write-config", "c.yaml")
    assert run.status == 2
    assert all(part in run.err for part in ("al=Pituus", "seq=Tulos", "lens=Tuote", "--keratometer-index"))
    assert list(asked("eyes.csv", config="c.yaml")) == ["which-keratometer-index"]
    written(Path("c.yaml").read_text().replace("# keratometer_index: 1.3375", "keratometer_index: 1.3375"), "c.yaml")
    assert len(assert_same("eyes.csv", LARGE, ("al", "r1", "iol_power", "seq"), config="c.yaml").groups) == 2
    with pytest.raises(api.InputError) as stop:
        api.optimise(frame)
    assert "--" not in str(stop.value)


@pytest.mark.parametrize(
    "columns",
    [
        {"Q1": LARGE.seq, "Q2": LARGE.seq + NOISE},  # two visits
        {"Q1": (4 * LARGE.seq).round() / 4},  # perhaps a sphere alone
    ],
)
def test_what_the_values_cannot_tell_stays_a_question(columns):
    assert asked(NO_OUTCOME.assign(**columns))["outcome-by-optics"].proposal is None


def test_a_known_header_is_checked_against_its_values():
    before = (4 * (-1.5 * (LARGE.al - 23.5) + 5 * NOISE)).round() / 4
    question = asked(NO_OUTCOME.assign(SE=before, Q1=LARGE.seq))["outcome-by-optics"]
    assert question.proposal == {"columns": {"seq": ["Q1"]}}
    unsigned = NO_OUTCOME.assign(Sph=LARGE.seq + 0.5 + NOISE, Cyl=1 + 2 * NOISE)
    assert asked(unsigned)["unsigned-column"].proposal == {"sign": {"Cyl": "minus"}}
    assert_same(unsigned.assign(Sph=LARGE.seq - 0.5 - NOISE), LARGE, ["seq"])


def test_an_optional_column_in_doubt_is_unused_and_stops_nothing():
    for header in ("Syvyys", "ACD (mystery)"):
        run = api.check(LARGE.rename(columns={"acd": header}))
        assert [ready.eyes for ready in run.formulas if ready.formula == "haigis"] == [0]
        assert any(header in note and "not used" in note for note in run.data.notes)


def test_a_column_can_be_named_for_one_side():
    wide = BASIC.pivot(index="patient", columns="eye")
    names = {f"{name}.{side}": f"x{name}{number}x" for number, (name, side) in enumerate(wide.columns)}
    assert_same(wide.set_axis(list(names.values()), axis=1), BASIC.sort_values(["patient", "eye"]), columns=names)


def test_a_column_that_splits_the_errors_stops_a_run_until_it_is_dismissed():
    frame = LARGE.assign(seq=LARGE.seq + 1.25 * TENTH, Q7=1 + TENTH)
    question = asked(frame)["column-splits-errors"]
    assert (question.column, question.rows, question.proposal) == ("Q7", list(range(2, 152, 10)), None)
    assert question.difference == pytest.approx(1.25, abs=0.3)
    for data in (frame, frame.drop(columns="Q7"), frame.rename(columns={"Q7": "Surgeon"})):
        assert len(load(data, ignore=["Q7"]).before_screening) == 150
    assert "column-splits-errors" in asked(
        [saved(frame[own].drop(columns="Q7"), f"{name}.csv") for name, own in (("a", TENTH), ("b", ~TENTH))]
    )


def test_an_unknown_word_is_found_and_is_shown_only_on_a_terminal():
    notes = [f"Zebedee{row} blorp" if marked else "" for row, marked in enumerate(TENTH)]
    name = saved(LARGE.assign(seq=LARGE.seq + 1.25 * TENTH, Notes=notes))
    run = iolopt("check", name, "--write-config", "c.yaml")
    assert "splits the errors" in run.err
    assert not any(word in run.err.lower() + Path("c.yaml").read_text().lower() for word in ("blorp", "zebedee"))
    assert list(left_out(name, unsuitable_words=["Blorp"])) == list(range(2, 152, 10))
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})
    with mock.patch("tests.support.io.StringIO", terminal):
        assert "blorp" in iolopt("check", name).err
        assert "blorp" not in iolopt("optimise", name).err


def test_remarks_that_were_not_understood_are_counted_and_keep_the_caution():
    frame = changed(BASIC, "Notes", {3: "blorp", 4: "uneventful"})
    findings = {finding.code: finding for finding in load(frame).ledger.findings}
    assert findings["remarks-not-understood"].rows == [5]
    assert "nothing-marks-unsuitable-eyes" in findings


def test_columns_that_could_mark_eyes():
    frame = changed(BASIC, "Previous eye surgery", {3: "Yes"}, "No")
    assert asked(frame)["earlier-surgery-column"].rows == [5]
    frame = changed(BASIC, "Complications", {3: "PCR"}, "hakuna")
    assert "common-entry-marks" in asked(frame)
    assert list(left_out(frame, harmless_words=["hakuna"])) == [5]
    assert_same(BASIC.assign(**{"Anaesthetic complications": ["bruise", ""] * 30}))


@pytest.mark.parametrize(
    ("seq", "code"),
    [
        (LARGE.seq.where(LARGE.index < 138, 0), "suspect-data"),
        (LARGE.seq.abs(), "suspect-data"),
        (LARGE.seq.astype(object).where(LARGE.seq != 0, "neutro"), "outcomes-lost"),
    ],
)
def test_outcomes_that_were_not_measured_or_were_lost(seq, code):
    assert code in asked(LARGE.assign(seq=seq))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("S-0.50 C-0.50 as 10", -0.75),
        ("sph +2,50 cyl -1,00 ax 145", 2),
        ("+0,25 DE -0,50 DC x 55°", 0),
        ("-0.50 DC x 110", -0.25),
        ("S-0.50 C0.50 as 10", UNREADABLE),
    ],
)
def test_labelled_prescriptions(cell, value):
    assert refraction(cell) == value


def test_months_are_never_guessed():
    assert [month_named(word) for word in ("foo", "jui", "mrt", "juil", "dic")] == [None, None, 3, 7, 12]


def test_a_refraction_on_the_row_of_the_biometry_is_from_before_surgery():
    keys = BASIC[["patient", "eye"]]
    events = [BASIC.drop(columns="iol_power").assign(seq=-4.0), keys.assign(iol_power=BASIC.iol_power)]
    assert_same(pd.concat([*events, keys.assign(seq=BASIC.seq)]))


def test_ditto_marks_stand_for_the_cell_above():
    assert list(left_out(changed(BASIC, "Notes", {3: "LASIK", 4: '"'}))) == [5, 6]


def test_every_file_of_a_folder_is_read_or_named():
    as_text(rows_of(CLEAN), "exports/eyes.csv")
    as_text(rows_of(CLEAN), "exports/old/eyes.csv")
    for name in ("more.sav", "Zebedee.pdf"):
        written("x", f"exports/{name}")
    (skipped,) = (own for own in load("exports", subfolders="skip").ledger.findings if own.code == "files-skipped")
    assert (skipped.files, skipped.documents) == (["more.sav", "old/eyes.csv"], 1)


def test_merged_cells_of_an_ods():
    with zipfile.ZipFile(FIXTURES / "synthetic.ods") as old, zipfile.ZipFile("merged.ods", "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "content.xml":
                start = content.rindex(b"<table:table-cell ", 0, content.index(b">SYNTHETIC<"))
                rest = content[start + 18 :].replace(b">SYNTHETIC<", b">XY1<", 1)
                content = content[:start] + b'<table:table-cell table:number-rows-spanned="10" ' + rest
            new.writestr(name, content)
    assert {group.labels["lens"]: len(group.eyes) for group in load("merged.ods").groups} == {
        "SYNTHETIC": 14,
        "XY1": 10,
    }


def test_an_xls_with_a_password():
    content = (FIXTURES / "synthetic.xls").read_bytes()
    after = content.index(b"\x09\x08\x10\x00\x00\x06\x05\x00") + 20
    Path("locked.xls").write_bytes(content[:after] + b"\x2f\x00" + content[after + 2 :])
    assert "protected by a password" in refusal("check", "locked.xls")
