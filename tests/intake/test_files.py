import re
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import iolopt as api
from benchmarks.reading import write_messy
from iolopt.intake.files import limits
from iolopt.jobs.report import Account
from iolopt.simulation import Clinic
from tests.intake.forms import BASIC, CLEAN, as_text, as_workbook, assert_same, changed, left_out, load, rows_of
from tests.support import CASES, ROOT, clinic_frame, iolopt, refusal, saved, written

# LibreOffice's copies of the first 24 eyes of the synthetic sample.
FIXTURES = Path(__file__).parent / "files"
ROWS = rows_of(BASIC)


@pytest.mark.parametrize("name", ["synthetic.xls", "synthetic.ods"])
def test_other_workbook_formats(name):
    clean = pd.read_csv(ROOT / "sample_data" / "synthetic.csv")[:24]
    assert assert_same(FIXTURES / name, clean).eyes.surgery_date.astype(str).tolist() == clean.surgery_date.tolist()


def test_the_content_tells_the_format():
    assert_same(as_workbook({"Eyes": ROWS}, "eyes.xlsm"))
    assert_same(as_text(ROWS, "eyes.xls", delimiter="\t"))


@pytest.mark.parametrize(
    ("encoding", "header", "lens"),
    [
        ("utf-8-sig", "Achslänge", "Clareón"),
        ("utf-16", "Achslänge", "Clareón"),
        ("utf-16-le", "AL", "Clareón"),
        ("cp1252", "Achslänge", "Clareón"),
        ("gb18030", "眼轴长度", "非球面人工晶体"),
        ("cp932", "眼軸長", "アクリルレンズ"),
    ],
)
def test_encodings(encoding, header, lens):
    name = as_text(rows_of(BASIC.assign(lens=lens).rename(columns={"al": header})), encoding=encoding, quoting=1)
    assert assert_same(name).groups[0].labels == {"lens": lens}


def test_real_minus_signs_do_not_pass_for_another_encoding():
    frame = BASIC.assign(seq=[f"{seq}".replace("-", "−") for seq in BASIC.seq])
    assert_same(as_text(rows_of(frame)))
    eyes = load(as_text(rows_of(BASIC.rename(columns={"eye": "Œil"})), encoding="cp1252"), encoding="cp1252").eyes
    assert eyes.side.tolist() == BASIC.eye.tolist()


def test_a_few_western_signs_do_not_pass_for_another_script():
    assert_same(as_text(rows_of(BASIC.assign(seq=BASIC.seq.astype(object).replace(0, "±0"))), encoding="cp1252"))
    eyes = load(as_text(rows_of(BASIC.assign(**{"CCT (µm)": 540})), encoding="cp1252")).eyes
    assert set(eyes.cct) == {0.54}


def test_another_code_page_is_given():
    name = as_text(rows_of(BASIC.assign(lens="Линза")), encoding="cp1251")
    assert load(name, encoding="cp1251").groups[0].labels == {"lens": "Линза"}
    assert "--encoding" in refusal("optimise", name, "--encoding", "utf-8")
    assert "no encoding" in refusal("optimise", name, "--encoding", "klingon")


def test_rows_keep_the_numbers_that_the_user_sees():
    rows = rows_of(changed(BASIC, "al", {3: 2.41}))
    rows = [[], ["Audit; 2025"], [], rows[0], ["", "", "mm", "mm"], *rows[1:3], [], *rows[3:]]
    workbook = as_workbook({"Notes": [["AL and SE were checked"]], "2026": [[None, None, *row] for row in rows]})
    for name, sheet in ((as_text(rows), None), (workbook, "2026")):
        (row,) = iolopt("optimise", name, "--json").json["data"]["excluded"]
        assert (row["file"], row["sheet"], row["row"], row["side"], row["formulas"]) == (
            name,
            sheet,
            10,
            BASIC.eye[3],
            None,
        )


@pytest.mark.parametrize(
    "closing",
    [
        [["Mean", "", *BASIC.iloc[:, 2:].mean()], ["SD", "", *BASIC.iloc[:, 2:].std()]],
        [[], ["", "Average:", *BASIC.iloc[:, 2:].mean()], ["", "Max", *BASIC.iloc[:, 2:].max()]],
        [["", "", *BASIC.iloc[:, 2:].mean().round(2)], ["", "", *BASIC.iloc[:, 2:].std()]],
        [["-----"] * 9, ["Exported on 2026-01-01"]],
    ],
)
def test_summaries_and_notes_are_no_eyes(closing):
    assert assert_same(as_text(ROWS + closing)).ledger.rows == 60


def test_a_patient_called_max_is_an_eye():
    assert_same(changed(BASIC, "patient", {59: "Max"}))


def test_pasted_exports_may_repeat_the_header_but_not_change_it():
    assert assert_same(as_text([*ROWS[:30], ROWS[0], ["Subtotal", "", 24], *ROWS[30:]])).ledger.rows == 60
    swapped = rows_of(BASIC[["patient", "eye", "al", "lt", "acd", "r1", "r2", "iol_power", "seq"]])
    assert "second header in row 31" in refusal("optimise", as_text([*ROWS[:30], swapped[0], *swapped[30:]]))


def test_a_cell_merged_downwards_holds_for_each_row():
    rows = rows_of(changed(BASIC, "lens", {0: "XY1"}))
    name = as_workbook({"Eyes": [[None, *row] for row in rows]}, adjust=lambda book: book["Eyes"].merge_cells("K2:K61"))
    assert [group.labels for group in load(name).groups] == [{"lens": "XY1"}]


def test_sheets_alike_are_read_together_only_on_request():
    name = as_workbook({"2025": ROWS[:31], "2026": [ROWS[0], *ROWS[31:]]})
    assert "--sheet" in refusal("optimise", name)
    assert_same(name, BASIC[:30], sheet="2025")
    assert_same(name, sheet=["2025", "2026"])
    assert_same(
        as_workbook({"Old": ROWS[:9], "Eyes": ROWS}, adjust=lambda book: setattr(book["Old"], "sheet_state", "hidden"))
    )


def test_sheets_that_complete_each_other_are_joined():
    assert_same(
        as_workbook(
            {"Biometry": rows_of(BASIC.iloc[:, :7]), "Outcomes": rows_of(BASIC[["patient", "eye", "iol_power", "seq"]])}
        )
    )


def test_a_data_frame_is_read_as_its_file_is():
    frame = (
        changed(CLEAN, "al", {3: "n/a"}).assign(surgery_date=pd.to_datetime(CLEAN.surgery_date)).set_index("patient")
    )
    from_frame, from_file = api.optimise(frame).to_dict(), api.optimise(saved(frame.reset_index())).to_dict()
    assert from_frame["results"] == from_file["results"]
    assert [row["row"] for row in from_frame["data"]["excluded"]] == [5]


def test_shifted_cells():
    assert "more cells than the header" in left_out(as_text([*ROWS[:5], ["Doe", *ROWS[5]], *ROWS[6:]]))[6]
    assert "shifted" in refusal("optimise", as_text([ROWS[0], *([7, *row] for row in ROWS[1:])]))
    assert "shifted" in refusal("optimise", as_text([ROWS[0], *([*row[:3], *row[2:-1]] for row in ROWS[1:])]))
    assert "quotation mark" in refusal(
        "optimise", written(Path(as_text(ROWS)).read_text().replace("SYN00009", '"SYN00009', 1), "eyes.csv")
    )


def test_broken_files_get_their_own_messages():
    Path("empty.xlsx").touch()
    Path("cut.xlsx").write_bytes(Path(as_workbook({"Eyes": ROWS})).read_bytes()[:3000])
    Path("cut.csv").write_bytes(Path(as_text(ROWS)).read_bytes()[:-22])
    Path("locked.xlsx").write_bytes(
        b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600) + "EncryptedPackage".encode("utf-16-le")
    )
    Path("~$eyes.xlsx").write_bytes(b"owner")
    Path("page.xls").write_text("<html><table></table></html>")
    Path("nothing").mkdir()
    expected = {
        "empty.xlsx": "is empty",
        "cut.xlsx": "cut short",
        "cut.csv": "cut short",
        "locked.xlsx": "protected by a password",
    }
    expected |= {
        "~$eyes.xlsx": "open in Excel",
        "page.xls": "web page",
        "nothing": "holds no file",
        as_text(ROWS[:1], "head.csv"): "no rows",
    }
    for name, message in expected.items():
        assert message in refusal("optimise", name)
    assert "as it was last saved" in Account.of(assert_same("eyes.xlsx").ledger).warnings[0]
    with mock.patch.object(Path, "read_bytes", side_effect=PermissionError):
        assert "open in Excel" in refusal("optimise", "eyes.xlsx")


@pytest.mark.parametrize(("what", "limit"), [("rows", 50), ("columns", 8), ("cells", 500), ("bytes", 1000)])
def test_each_limit_is_enforced(what, limit):
    with mock.patch.dict(limits.LIMITS, {what: limit}):
        for name in (as_text(ROWS), as_workbook({"Eyes": ROWS})):
            assert f"limit of {limit:,} {what}" in refusal("check", name)


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_oversized_input_is_refused_under_a_cap_on_memory_and_time():
    as_workbook({"Eyes": ROWS}, "stray.xlsx", lambda book: book["Eyes"].cell(1_048_576, 700, "x"))
    with zipfile.ZipFile(as_workbook({"Eyes": ROWS}, "packed.xlsx"), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(60_000_000))
    Path("long.csv").write_bytes(b"al,seq\n" + b"1,1\n" * 5_001_000)
    Path("wide.csv").write_text("al,seq," + "x," * 3000)
    laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
        f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)
    )
    configs = [
        written(laughs, "laughs.yaml"),
        written("a: " + "[" * 5000, "deep.yaml"),
        written("#" * 1_100_000, "big.yaml"),
    ]
    script = (
        "import resource, sys, iolopt\n"
        "iolopt.check\n"
        "taken = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()\n"
        "resource.setrlimit(resource.RLIMIT_AS, (taken + 2**28,) * 2)\n"
        "resource.setrlimit(resource.RLIMIT_CPU, (20, 20))\n"
        "for name in sys.argv[1:]:\n"
        "    try: iolopt.check(name, name if name.endswith('yaml') else None)\n"
        "    except iolopt.InputError as error: print(error)"
    )
    paths = [Path(name).absolute() for name in ("stray.xlsx", "packed.xlsx", "long.csv", "wide.csv", *configs)]
    run = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, cwd=ROOT, check=True)
    assert "row 1,048,576 and column 700" in run.stdout
    assert re.findall(r"limit of [\d,]+ (\w+)", run.stdout) == [
        "times",
        "rows",
        "columns",
        "values",
        "levels",
        "bytes",
    ]


def test_a_configuration_as_people_type_it():
    config = written(
        "acuity_scale:\xa0logMAR\nsheet: 2026\nconfirm: Sign\nlenses:\n  A: &a {aliases: X*}\n  B: {<<: *a}"
    )
    found = api.check(saved(BASIC), config).settings
    assert (found.acuity_scale, found.sheet, found.confirm, found.lenses["B"].aliases) == (
        "logmar",
        ("2026",),
        ("sign",),
        ("X*",),
    )


HEADERS = {
    "patient": ["MRN", "Pat_ID"],
    "eye": ["Side", "Auge", "Œil"],
    "al": ["AXL", "Axial length\n(mm)", "Achslänge"],
    "acd": ["ACD [mm]", "VKT"],
    "lt": ["Linsendicke", "LT"],
    "r1": ["Rf F (mm):", "K1", "R1"],
    "r2": ["Rs F (mm):", "K2", "R2"],
    "iol_power": ["IOL", "PIOL", "Implanted power (D)"],
    "seq": ["Post-op SE", "术后SE", "SEQ"],
}
NOTATIONS = [lambda value: value, str, "{:+.3f}".format, lambda value: f" {value} ".replace(".", ",").replace("-", "−")]


@settings(max_examples=60, phases=[Phase.generate], suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_any_mixture_of_forms_gives_the_clean_eyes(data):
    def one_of(*choices):
        return data.draw(st.sampled_from(choices))

    frame = BASIC.assign(**{name: BASIC[name].map(one_of(*NOTATIONS)) for name in BASIC.columns[2:]})
    frame["eye"] = BASIC.eye.map(dict(zip(("OD", "OS"), one_of("RL", "右左", ("right", "LEFT")), strict=True)))
    frame = frame.assign(**one_of({}, {"Pre-op SE": "-4.5"}, {"Notes": 'fine; "no" LASIK, seen\ntwice'}, {"TK1": 43.1}))
    case = one_of(str, str.upper, str.lower)
    frame = frame[data.draw(st.permutations(list(frame)))].rename(
        columns={name: case(one_of(*own)) for name, own in HEADERS.items()}
    )
    rows = rows_of(frame)
    rows.insert(data.draw(st.integers(1, 60)), one_of([], [""] * 9, rows[0], rows[1]))
    rows = [*one_of([], [["Audit, 2025; all"], []]), *rows, *one_of([], [[], ["Printed by the ward"]])]
    if one_of(True, False, False):
        name = as_workbook({"Read me": [["Notes"]], "Eyes": rows})
    else:
        name = as_text(
            rows,
            encoding=one_of("utf-8", "utf-8-sig", "utf-16"),
            delimiter=one_of(*",;\t|"),
            lineterminator=one_of("\n", "\r\n"),
            quoting=one_of(0, 1),
        )
    assert assert_same(name).ledger.faulty_share == 0


def test_the_benchmark_s_messy_file_gives_the_clean_eyes():
    write_messy(Path("messy.csv"), Clinic().simulate(250, 2))
    assert (
        len(assert_same("messy.csv", clinic_frame(250, 2), names=("al", "cct", "r1", "iol_power", "seq")).groups) == 1
    )


@pytest.mark.parametrize(("name", "place"), [("stray-cell.xlsx", "row 1,048,576"), ("stray-cell.ods", "column")])
def test_a_stray_cell_far_from_the_table_is_named_before_it_takes_the_memory(name, place):
    message = refusal("check", CASES / name)
    assert "stray cell far from its table" in message
    assert place in message
