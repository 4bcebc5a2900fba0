import datetime
import math

import numpy as np
import pytest

import iolopt as api
from iolopt.intake.cells.numbers import UNREADABLE, lens_and_power, number, refraction
from iolopt.jobs.report import Account
from tests.intake.forms import (
    BASIC,
    CLEAN,
    as_workbook,
    assert_same,
    changed,
    column_read,
    left_out,
    load,
    rows_of,
    with_k,
)
from tests.support import refusal, saved, written


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("+21,5 D", 21.5),
        ("21.5D", 21.5),
        ("−0.75", -0.75),
        ("– 0,75 dpt", -0.75),
        (" 23.45 mm*", 23.45),
        ("２１．５", 21.5),
        ("'21.5", 21.5),
        ('="21.5"', 21.5),
        ("(2)", -2),
        ("0.75-", -0.75),
        ("\u200e-.5", -0.5),
    ],
)
def test_numbers(cell, value):
    assert number(cell) == value


@pytest.mark.parametrize(
    "cell", ["21.5.", "2 1", "1_0", "21/22", "<0.5", "±0.25", "about 21", "inf", True, datetime.date(2025, 5, 21)]
)
def test_what_is_no_number_is_not_read_as_one(cell):
    assert number(cell) == UNREADABLE


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *(
            ("plano", 0),
            ("PL", 0),
            ("-0.50 / -0.75 x 90", -0.875),
            ("-1.25/+0.75x180", -0.875),
            ("−0,50 −0,75 × 90°", -0.875),
        ),
        *(
            ("pl/-1.00x5", -0.5),
            ("+0.50 DS", 0.5),
            ("-0.50 (-0.75) 90°", -0.875),
            ("-0.50DS/-0.75DC x 90", -0.875),
            ("-1.00/DS", -1),
        ),
        *(("-0.50/0.75x90", UNREADABLE), ("-0.75 x 90", UNREADABLE), ("-0.5, -0.75", UNREADABLE)),
    ],
)
def test_refractions(cell, value):
    assert refraction(cell) == value


@pytest.mark.parametrize(
    ("cell", "lens", "power"),
    [
        ("SN60WF +21.5", "SN60WF", 21.5),
        ("21,5 D ZCB00", "ZCB00", 21.5),
        ("MA60MA -3.0", "MA60MA", -3),
        ("CT LUCIA 621P (22D)", "CT LUCIA 621P", 22),
        ("SN 60 WF", "SN 60 WF", math.nan),
        ("LS-313", "LS-313", math.nan),
    ],
)
def test_lens_and_power(cell, lens, power):
    assert lens_and_power(cell) == (lens, pytest.approx(power, nan_ok=True))


def test_written_numbers_give_the_clean_eyes():
    frame = BASIC.assign(
        iol_power=[f"{power:+.1f} D".replace(".", ",") for power in BASIC.iol_power], al=BASIC.al.astype(str)
    )
    assert_same(saved(frame.assign(seq=[f"{seq + 0.375:+.3f} / -0.75 x 90" for seq in BASIC.seq]), "eyes.xlsx"))
    assert_same(
        BASIC.drop(columns="seq").assign(
            sphere=BASIC.seq.replace(0, "plano"), cylinder=["DS", "sph", "", None, "0"] * 12
        )
    )


@pytest.mark.parametrize("header", ["IOL", "IOL power", "Implant"])
def test_lens_and_power_in_one_cell(header):
    frame = BASIC.drop(columns="iol_power").assign(**{header: [f"SN60WF {power:+g}" for power in BASIC.iol_power]})
    assert [group.labels for group in assert_same(frame).groups] == [{"lens": "SN60WF"}]


def test_a_near_addition_stays_part_of_the_name():
    assert len(assert_same(BASIC.assign(lens=["ReSTOR +2.5", "ReSTOR +3.0"] * 30)).groups) == 2


def test_both_k_values_in_one_cell():
    cells = [f"{337.5 / flat:.10f}/{337.5 / steep:.10f}@90" for flat, steep in zip(BASIC.r1, BASIC.r2, strict=True)]
    assert_same(BASIC.drop(columns=["r1", "r2"]).assign(K=cells), keratometer_index=1.3375)


def test_a_sphere_needs_its_cylinder():
    frame = BASIC.rename(columns={"seq": "Sphere"})
    assert "seq=Sphere" in refusal("optimise", saved(frame))
    assert_same(frame, columns={"seq": "Sphere"})
    rows = rows_of(changed(frame, "Cyl", {0: "n/a", 1: "#DIV/0!", 2: "see notes"}, default=0))
    assert list(left_out(as_workbook({"Eyes": rows}))) == [2, 3, 4]


@pytest.mark.parametrize("cell", ["--- ", "n/a", "NA", "Unknown", "#DIV/0!", 0, "0.00", None])
def test_missing_values(cell):
    cohort = load(as_workbook({"Eyes": rows_of(changed(changed(BASIC, "al", {0: cell}), "lt", {1: cell}))}))
    assert [(row.row, row.formulas, row.reason) for row in cohort.ledger.excluded] == [
        (2, None, "AL is missing"),
        (3, ["castrop"], "LT is missing"),
    ]


def test_zero_is_a_power_and_a_refraction():
    frame = changed(changed(changed(BASIC, "iol_power", {0: 0}), "seq", {0: 0}), "al", {0: 31.5})
    assert_same(frame, frame, keep_gross_errors=True)


def test_formulas_that_were_never_calculated():
    assert "never calculated" in refusal("optimise", as_workbook({"Eyes": rows_of(BASIC.assign(seq="=A1+B1/2"))}))


def test_cct_in_either_unit():
    for cct in (CLEAN.cct * 1000, CLEAN.cct * ([1, 1000] * 30)):
        assert_same(CLEAN.assign(cct=cct), names=["cct"])


def test_radii_and_k_are_known_by_size():
    cohort = assert_same(BASIC.rename(columns={"r1": "K1", "r2": "K2"}))
    assert (column_read(cohort, "K1").unit, column_read(cohort, "K1").note) == (
        "mm",
        "by their size, its values are radii",
    )
    assert_same(with_k().rename(columns={"k1": "R1", "k2": "R2"}), keratometer_index=1.3375)
    assert left_out(changed(BASIC, "r1", {0: 77.1})) == {2: "Corneal radius 77.1 is outside 5 to 11.5 mm"}


def test_radii_come_before_k():
    assert_same(BASIC.assign(k1=40.0, k2=41.0))
    both = with_k().assign(r1=BASIC.r1, r2=BASIC.r2)
    assert_same(changed(both, "r1", {0: None}), keratometer_index=1.3375)
    assert "'keratometer_index'" in left_out(changed(both, "r1", {0: None}))[2]


def test_k_needs_its_index():
    message = refusal("optimise", saved(with_k(index=1.332)))
    assert all(part in message for part in ("--keratometer-index", "1.3375", "1.332"))
    assert "--keratometer-index" in refusal("compare", "eyes.csv")
    assert_same("eyes.csv", keratometer_index=1.332)
    assert_same(with_k(index=1.332).assign(refractive_index=1.332), keratometer_index=1.3375)
    assert_same(with_k(index=1.332).rename(columns={"k1": "K1 (n=1.332)", "k2": "K2 (n=1.332)"}))


def test_total_keratometry_is_never_used():
    assert "No Corneal radius" in refusal("optimise", saved(with_k().rename(columns={"k1": "TK1", "k2": "TK2"})))


def test_each_biometer_has_its_own_index_and_kind_of_length():
    argos = np.arange(60) < 25
    frame = with_k(index=np.where(argos, 1.3375, 1.332)).assign(
        biometer=np.where(argos, "Alcon ARGOS", "IOLMaster 700")
    )
    config = written(
        "keratometer_index: 1.3375\nbiometers:\n  IOLMaster: {aliases: IOLMaster*, keratometer_index: 1.332}"
    )
    cohort = assert_same(frame, config=config)
    assert cohort.eyes.sum_of_segments.tolist() == argos.tolist()
    assert [group.labels for group in cohort.groups] == [{"biometer": "IOLMaster"}, {"biometer": "Alcon ARGOS"}]
    assert not load(
        BASIC.assign(biometer="Argos"), biometers={"argos": {"sum_of_segments": False}}
    ).eyes.sum_of_segments.any()


def test_castrop_does_not_correct_a_sum_of_segments_again():
    summed = CLEAN.assign(al=1.23853 + 0.95855 * CLEAN.al - 0.05467 * CLEAN["lt"])
    found = api.optimise(summed, formulas=["castrop"], sum_of_segments=True).results[0].constants
    assert found == pytest.approx(api.optimise(CLEAN, formulas=["castrop"]).results[0].constants, abs=1e-6)


def test_back_radii_for_only_some_eyes_are_noted():
    assert any("assumed for all" in note for note in Account.of(load(changed(CLEAN, "rp1", {0: None})).ledger).notes)
    eyes = load(BASIC.assign(**{"K1 B (D)": -40 / CLEAN.rp1, "K2 B (D)": -40 / CLEAN.rp2})).eyes
    np.testing.assert_allclose(eyes.r_back, (CLEAN.rp1 + CLEAN.rp2) / 2)


def test_a_lens_cylinder_is_added_only_to_a_sphere():
    toric = BASIC.assign(**{"IOL cylinder": [1.5, None, 0] * 20})
    spheres = toric.assign(iol_power=BASIC.iol_power - toric["IOL cylinder"].fillna(0) / 2)
    assert "--toric-power" in refusal("optimise", saved(toric))
    assert_same(toric, toric_power="equivalent")
    assert_same(toric.rename(columns={"iol_power": "IOL power (SE)"}))
    assert_same(spheres, toric_power="sphere")
    assert_same(spheres.rename(columns={"iol_power": "IOL sphere"}))


def test_a_subjective_refraction_is_preferred():
    frame = changed(BASIC.assign(**{"Auto SE": BASIC.seq - 0.5}), "seq", {0: None})
    cohort = assert_same(frame, changed(BASIC, "seq", {0: BASIC.seq[0] - 0.5}))
    assert np.flatnonzero(cohort.eyes.automatic_refraction).tolist() == [0]


def test_spellings_of_one_lens_merge_and_similar_names_do_not():
    names = ["sn60wf ", "SN60WF", "SN60WF", "SN 60 WF", "SN60WF.", "SN60AT", "SN6AT3", "SN6AT4", "SN6AT4", "SN60WF"] * 6
    frame = BASIC.assign(lens=names)
    sizes = {group.labels["lens"]: len(group.eyes) for group in load(frame).groups}
    assert sizes == {"SN60WF": 36, "SN6AT4": 12, "SN60AT": 6, "SN6AT3": 6}
    merged = load(frame, lenses={"Toric": {"aliases": ["sn6at*"]}, "IQ": {"aliases": ["SN60WF", "SN60AT"]}})
    assert {group.labels["lens"]: len(group.eyes) for group in merged.groups} == {"IQ": 42, "Toric": 18}
    assert "Make it fit only one" in refusal(
        "optimise", saved(frame), "-c", written("lenses: {A: {aliases: [SN6*]}, B: {aliases: [SN*]}}")
    )


def test_every_other_field_is_filled():
    frame = CLEAN.assign(
        constant_used=119.1, postop_acd=4.5, elp_ml=4.6, Site=["North", "north "] * 30, **{"Barrett U II": "-0,25"}
    )
    eyes = load(
        frame.rename(columns={"surgeon": "Operateur", "sex": "Geschlecht"}),
        group_by=["site", "surgeon"],
        predictions=["barrett u ii"],
    ).eyes
    assert eyes.female.tolist() == (CLEAN.sex == "F").tolist()
    assert eyes.surgery_date.tolist() == CLEAN.surgery_date.tolist()
    assert (eyes.constant_used[0], eyes.postop_acd[0], eyes.elp_ml[0], eyes.predictions["barrett u ii"][0]) == (
        119.1,
        4.5,
        4.6,
        -0.25,
    )
    assert eyes.labels["surgeon"].tolist() == CLEAN.surgeon.tolist()
    assert set(eyes.labels["site"]) == {"North"}
