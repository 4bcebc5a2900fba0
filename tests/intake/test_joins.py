import datetime

import pandas as pd
import pytest

import iolopt as api
from iolopt.jobs.report import Account
from tests.intake.forms import (
    BASIC,
    CLEAN,
    as_text,
    assert_counts_add_up,
    assert_same,
    changed,
    left_out,
    load,
    rows_of,
)
from tests.support import refusal, saved, written

BIOMETRY = CLEAN[["patient", "eye", "al", "acd", "lt", "r1", "r2"]]
RECORDS = CLEAN[["patient", "eye", "lens", "surgery_date", "iol_power", "seq"]]


def files(*frames):
    return [saved(frame, f"table{number}.csv") for number, frame in enumerate(frames)]


def days_on(days):
    return CLEAN.surgery_date + datetime.timedelta(days)


def test_files_are_joined_in_any_order():
    shuffled = BIOMETRY.sample(frac=1, random_state=1).assign(eye=BIOMETRY.eye.map({"OD": "R", "OS": "L"}))
    assert assert_same(files(shuffled, RECORDS)).ledger.rows == 60
    assert_same(files(RECORDS[["patient", "eye", "seq"]][::-1], RECORDS.drop(columns="seq"), shuffled))


def test_a_folder_of_exports_is_stacked():
    as_text(rows_of(BASIC[:35]), "exports/01.csv")
    saved(BASIC[30:].iloc[:, ::-1].rename(columns={"seq": "Post-op SE"}), "exports/02.xlsx")
    written("These are the exports.", "exports/readme.txt")
    written("owner", "exports/~$old.xlsx")
    cohort = assert_same("exports")
    assert [(row.file, row.row) for row in cohort.ledger.excluded] == [("02.xlsx", row) for row in range(2, 7)]
    assert "readme.txt" in Account.of(cohort.ledger).warnings[0]
    assert_same(files(BASIC[:35].iloc[:, 2:], BASIC[30:].iloc[:, 2:]))


def test_rows_without_a_partner_are_listed_and_only_surgeries_count_as_faults():
    cohort = load(files(BIOMETRY[2:], RECORDS[:-3]))
    assert_counts_add_up(cohort)
    assert sorted((row.file, row.row) for row in cohort.ledger.excluded) == [
        ("table0.csv", 57),
        ("table0.csv", 58),
        ("table0.csv", 59),
        ("table1.csv", 2),
        ("table1.csv", 3),
    ]
    assert all("no partner" in row.reason for row in cohort.ledger.excluded)
    assert cohort.ledger.faulty_share == 2 / 57


def test_a_join_never_guesses_the_eye():
    cohort = load(files(BIOMETRY, changed(RECORDS, "eye", {0: "OU", 1: ""})))
    reasons = {row.row: row.reason for row in cohort.ledger.excluded if row.file == "table1.csv"}
    assert list(reasons) == [2, 3]
    assert "'OU'" in reasons[2]
    assert "--column eye=" in refusal("optimise", *files(BIOMETRY.drop(columns="eye"), RECORDS))
    assert "--column patient=" in refusal("optimise", *files(BIOMETRY.assign(patient=range(60)), RECORDS))


def test_an_unknown_eye_code_is_named():
    cohort = load(changed(BASIC, "eye", {0: "OU"}))
    assert cohort.eyes.side[0] is None
    assert any("'OU'" in note for note in Account.of(cohort.ledger).notes)


def test_ids_are_text_and_lost_zeros_join_only_one_to_one():
    numbers = CLEAN.patient.str[3:].astype(int)
    assert_same(files(BIOMETRY.assign(patient=CLEAN.patient.str[3:]), RECORDS.assign(patient=numbers)))
    biometry, records = (changed(frame, "eye", {0: "OD", 1: "OD"}) for frame in (BIOMETRY, RECORDS))
    both = {0: "007", 1: "7"}
    eyes = assert_same(saved(changed(changed(BASIC, "eye", {0: "OD", 1: "OD"}), "patient", both), "eyes.xlsx")).eyes
    assert eyes.patient[0] != eyes.patient[1]
    assert_same(files(changed(biometry, "patient", both), changed(records, "patient", both)))
    assert_same(files(changed(biometry, "patient", both), changed(records, "patient", {0: "7"}).drop(1)), CLEAN[2:])


def test_two_files_that_disagree_on_the_outcome_are_not_chosen_between():
    assert "--column seq=" in refusal("optimise", *files(BIOMETRY.assign(SE=-3.0), RECORDS))
    assert_same(files(BIOMETRY.assign(SE=-3.0), RECORDS), columns={"seq": "seq"})
    assert_same(files(BIOMETRY.assign(SE=-3.0), RECORDS.rename(columns={"seq": "Post-op SE"})))


def test_identical_rows_count_once():
    assert left_out(pd.concat([BASIC, BASIC[:1]])) == {62: "a duplicate of row 2, which counts once"}
    assert list(left_out(pd.concat([BASIC, BASIC[:1]]).drop(columns="eye"))) == [62]


@pytest.mark.parametrize("name", ["al", "seq", "iol_power"])
def test_undated_rows_that_differ_both_leave(name):
    assert list(left_out(pd.concat([CLEAN, CLEAN[:1].assign(**{name: CLEAN[name][0] + 0.5})]))) == [2, 62]


def test_a_join_takes_the_last_biometry_before_surgery_and_never_multiplies_rows():
    measurements = [
        BIOMETRY.assign(al=BIOMETRY.al + error, biometry_date=days_on(day))
        for error, day in ((0.3, -90), (0, -10), (0.5, 20))
    ]
    cohort = assert_same(files(pd.concat(measurements), RECORDS))
    assert (cohort.ledger.rows, cohort.ledger.faulty_share) == (180, 0)
    assert len(load(files(pd.concat([BIOMETRY, BIOMETRY[:1].assign(al=25)]), RECORDS)).eyes) == 59


def test_the_last_subjective_refraction_in_the_window_counts():
    plan = (
        (1, 7, "subjective"),
        (0.5, 35, "subjective"),
        (0, 70, "subjective"),
        (0.75, 90, "auto"),
        (1, 300, "subjective"),
    )
    visits = pd.concat(
        CLEAN.assign(seq=CLEAN.seq + error, refraction_date=days_on(day), refraction_method=how)
        for error, day, how in plan
    )
    assert not assert_same(visits).eyes.automatic_refraction.any()
    assert_same(
        files(CLEAN.drop(columns="seq"), visits[["patient", "eye", "seq", "refraction_date", "refraction_method"]])
    )


def test_one_eye_may_take_its_biometry_and_its_refraction_from_different_rows():
    first = CLEAN.assign(seq=None, biometry_date=days_on(-5), LASIK=["yes"] + [""] * 59)
    second = CLEAN.assign(al=CLEAN.al + 1, biometry_date=days_on(30), LASIK="")
    assert_same(pd.concat([first, second]), CLEAN[1:])


def test_a_later_export_fills_in_a_pending_refraction():
    assert not assert_same(files(CLEAN.assign(seq=None), CLEAN)).ledger.pending


def test_exports_alike_settle_each_other_s_dates():
    early, late = BASIC[:30].assign(surgery_date="03/04/2025"), BASIC[30:].assign(surgery_date="23/04/2025")
    assert_same(files(early, late), since="2025-04")


def test_before_surgery_an_eye_may_be_listed_with_several_lenses():
    plans = pd.concat([BASIC[:2], BASIC[:2].assign(iol_power=25), BASIC[:1]])
    assert [eye.row for eye in api.predict(plans, current={"srkt": {"A": 119}}).predictions] == [2, 3, 4, 5]
