"""Columns and remarks that could be taken for something else."""

import datetime

import pytest

import iolopt as api
from tests.intake.forms import BASIC, CLEAN, assert_same, changed, left_out, load
from tests.support import clinic_frame, iolopt, refusal, saved

NO_OUTCOME = BASIC.drop(columns="seq")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"Cyl": -1.0, "Post-op sphere": BASIC.seq}, "'Cyl' does not say"),
        ({"SE": BASIC.seq - 1, "Post-op Ref": BASIC.seq}, "could each be"),
        ({"Refraction": BASIC.seq - 1, "Outcome": BASIC.seq}, "could each be"),
        ({"SE 1 day": BASIC.seq}, "not yet stable"),
        ({"SE": BASIC.seq, "BCVA": "6/12", "Post-op VA": "6/6"}, "'BCVA' may be from before surgery"),
        ({"SE": BASIC.seq, "Device": ["SN60WF", "ZCB00"] * (len(BASIC) // 2)}, "names lens models"),
    ],
)
def test_a_doubtful_column_is_asked_about(columns, words):
    assert words in refusal("check", saved(NO_OUTCOME.assign(**columns)))


def test_a_cylinder_beside_its_sphere_and_a_biometer_called_device_need_no_word():
    frame = NO_OUTCOME.assign(**{"Post-op sphere": BASIC.seq + 0.5, "Cyl": -1.0, "Device": "IOL700"})
    assert assert_same(saved(frame)).groups[0].labels == {"biometer": "IOL700"}


def test_the_biometers_planned_lens_does_not_hide_the_implanted_one():
    biometry = saved(BASIC.drop(columns=["iol_power", "seq"]).assign(IOL="SN60WF"), "biometry.csv")
    records = BASIC[["patient", "eye", "iol_power", "seq"]].assign(Stock=["SN60WF", "ZCB00"] * (len(BASIC) // 2))
    assert "'Stock' looks as if" in refusal("check", biometry, saved(records))
    assert "neither right nor left" in refusal("check", biometry, saved(records.assign(eye="1")))


@pytest.mark.parametrize(
    ("header", "cell", "leaves"),
    [
        ("Comments", "s/p LASIK - complications none", True),
        ("Comments", "Pt not happy - prev LASIK", True),
        ("Comments", "phaco + iStent", True),
        ("Procedures", "Phaco + IOL (no sutures) + PPV", True),
        ("Complications", "No IOL in bag - sulcus", True),
        *(
            ("Comments", cell, True)
            for cell in (
                *("no DM s/p LASIK", "no AMD h/o LASIK", "not happy after LASIK", "no DM or HTN post LASIK"),
                *("no DM with keratoconus", "no capsular support ACIOL", "no vitreous loss PCR", "phacotrab"),
            )
        ),
        ("Complications", "no support sulcus IOL", True),
        *(
            ("Comments", cell, False)
            for cell in (
                *("no h/o LASIK", "No history of trauma or previous LASIK", "no LASIK/PRK/RK", "no radial keratotomy"),
                *(
                    "keine frühere LASIK",
                    "pas d'antécédent de LASIK",
                    "否认既往屈光手术",
                    "no posterior capsule rupture",
                ),
            )
        ),
        ("Complications", "No intraoperative complications", False),
        ("Comments", "no major complications", False),
        ("Complications", "no PCR or vitreous loss", False),
        ("Comments", "LASIK: N", False),
        ("Comments", "LASIK - no", False),
        ("Comments", "ultrasound time 12 s", False),
        ("Comments", "Risks of complications discussed", False),
        ("Complications", "NAD", False),
    ],
)
def test_a_negation_holds_for_its_own_clause(header, cell, leaves):
    assert list(left_out(saved(changed(BASIC, header, {3: cell})))) == [5] * leaves


@pytest.mark.parametrize("remark", [" Add +2.50", " (6/6)", " (20/25-2)", " (subjective)"])
def test_a_remark_after_a_refraction_is_passed_over(remark):
    assert_same(saved(BASIC.assign(seq=[f"{seq + 0.25:+.3f} / -0.50 x 90{remark}" for seq in BASIC.seq])))


def test_a_name_in_a_lens_cell_is_never_shown():
    frame = changed(CLEAN.assign(Name="Zzyzx, Q"), "lens", {3: "Zzyzx SN60WF"})
    assert "Zzyzx" not in iolopt("optimise", saved(frame), "--json").out


def test_a_surgery_dated_in_the_future_does_not_age_the_others():
    frame = changed(CLEAN, "surgery_date", {3: datetime.date.today() + datetime.timedelta(300)})
    assert load(saved(frame)).ledger.last_surgery == CLEAN.surgery_date.max()


def test_losing_many_rows_to_faults_needs_attention():
    frame = changed(BASIC, "seq", dict.fromkeys(range(len(BASIC) // 4), "see notes"))
    assert "cost 25 % of the rows" in api.check(frame).data.warnings[0]


def test_outcomes_that_are_blank_whenever_they_were_positive_stop_the_run():
    eyes = clinic_frame(150)
    assert "no other outcome is positive" in refusal("check", saved(eyes.assign(seq=eyes.seq.mask(eyes.seq > 0))))


def test_one_reversed_sign_is_no_fault_of_the_file():
    eyes = clinic_frame(300).query("target == -0.25").reset_index(drop=True)
    eyes.loc[0, ["target", "seq"]] = -2.5, 2.5
    assert iolopt("check", saved(eyes[:100])).status == 0
