"""What an untidy file costs to read."""

import csv
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import best_of, cohort, write_tidy
from iolopt.cohort.load import load_cohort
from iolopt.eyes import Eyes
from iolopt.jobs.sample import sheet_columns
from iolopt.settings import Settings
from validation.study import StudyResult

MOST_MESSY_RATIO = 2
REPEATS = 3

HEADERS = {
    "patient": "MRN",
    "eye": "Auge",
    "surgery_date": "Date of surgery",
    "al": "Achslänge (mm)",
    "cct": "CCT (µm)",
    "acd": "VKT",
    "r1": "K1",
    "r2": "K2",
    "lens": "IOL model",
    "iol_power": "IOL power (D)",
    "seq": "Post-op refraction",
}


def write_messy(path: Path, eyes: Eyes) -> None:
    """The eyes of `sheet_columns` as a raw CSV export, which must give the same constants with no options."""
    rng = np.random.default_rng(0)
    columns = sheet_columns(eyes)
    cylinders, axes = -0.25 * rng.integers(1, 7, len(eyes)), 5 * rng.integers(1, 37, len(eyes))
    columns |= {
        "eye": [{"OD": "R", "OS": "L"}[side] for side in columns["eye"]],
        "surgery_date": [f"{day:%d.%m.%Y}" for day in columns["surgery_date"]],
        "lens": [lens if row % 3 else f"{lens.lower()} " for row, lens in enumerate(columns["lens"], 1)],
        "cct": [round(1000 * cct) for cct in columns["cct"]],
        "iol_power": [f"{power:+.1f} D".replace(".", ",") for power in columns["iol_power"]],
        "seq": [
            f"{seq - cylinder / 2:+.3f} / {cylinder:.2f} x {axis}".replace("-", "–")
            for seq, cylinder, axis in zip(columns["seq"], cylinders, axes, strict=True)
        ],
        "Complications": ["None"] * len(eyes),
    }
    with path.open("w", newline="", encoding="cp1252") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Synthetic export"], [], [HEADERS.get(name, name) for name in columns]])
        for number, row in enumerate(zip(*columns.values(), strict=True), 1):
            cells = list(map(_with_comma, row))
            writer.writerows([cells] if number % 100 else [cells, [], cells])
        writer.writerow(["Mean", *[""] * 5, _with_comma(float(eyes.al.mean()))])


def findings() -> list[StudyResult]:
    with tempfile.TemporaryDirectory() as name:
        eyes, messy = cohort(100_000), Path(name, "messy.csv")
        write_messy(messy, eyes)
        paths = (write_tidy(Path(name, "tidy.csv"), eyes), messy)
        times = best_of(REPEATS, *(partial(load_cohort, path, Settings()) for path in paths))
    ratio = times[1] / times[0]
    return [
        StudyResult(
            "A messy file beside its tidy twin",
            "Seconds to read and screen 100,000 eyes of CSV from Python. The messy file has a title, other headers, a "
            "legacy encoding, semicolons, decimal commas, units, whole prescriptions, empty and repeated rows and a "
            f"summary. The target is at most {MOST_MESSY_RATIO} times the time.",
            ["Tidy", "Messy", "Ratio"],
            [[*(f"{seconds:.2f}" for seconds in times), f"{ratio:.1f}×"]],
            missed=["the messy file"] if ratio > MOST_MESSY_RATIO else [],
        )
    ]


def _with_comma(cell: Any) -> Any:
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell
