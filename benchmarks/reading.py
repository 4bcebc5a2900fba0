"""How the time to read and screen a file depends on its size, its format and its tidiness."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from iolopt.analyses.sample import sheet_columns, write_columns
from iolopt.eyes import Eyes
from iolopt.simulation import Clinic
from validation.study import Finding

MOST_MESSY_RATIO = 2
LEAST_GAIN_ON_PANDAS = 5
MOST_MILLION_RATIO = 12
MOST_MEGABYTES = 2000
REPEATS = 3

OURS = "from iolopt.analyses.cohort import load_cohort, Settings", "load_cohort(path, Settings())"
PANDAS = "import pandas, openpyxl", "pandas.read_excel(path)"
# The peak comes from Linux's own account, since getrusage would include the parent's.
SCRIPT = """
import sys, time
{}
path, start = sys.argv[1], time.process_time()
{}
print(time.process_time() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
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


def findings() -> list[Finding]:
    with tempfile.TemporaryDirectory() as name:
        folder, eyes = Path(name), Clinic().simulate(100_000, 0)
        write_columns(folder / "tidy.csv", sheet_columns(eyes))
        write_columns(folder / "tidy.xlsx", sheet_columns(eyes))
        write_columns(folder / "million.csv", sheet_columns(Clinic().simulate(1_000_000, 0)))
        write_messy(folder / "messy.csv", eyes)
        tidy, messy, workbook, million = (
            _measure(OURS, folder / file, REPEATS) for file in ("tidy.csv", "messy.csv", "tidy.xlsx", "million.csv")
        )
        pandas = _measure(PANDAS, folder / "tidy.xlsx", 1)
    runs = {
        "100,000 eyes, tidy CSV": (tidy, tidy),
        "100,000 eyes, messy CSV": (messy, tidy),
        "1,000,000 eyes, tidy CSV": (million, tidy),
        "100,000 eyes, xlsx": (workbook, workbook),
        "100,000 eyes, xlsx, pandas.read_excel alone": (pandas, workbook),
    }
    targets = {
        f"a messy file in at most {MOST_MESSY_RATIO} times the time": messy[0] <= MOST_MESSY_RATIO * tidy[0],
        f"{LEAST_GAIN_ON_PANDAS} times as fast as pandas": pandas[0] >= LEAST_GAIN_ON_PANDAS * workbook[0],
        f"a million eyes in at most {MOST_MILLION_RATIO} times the time": million[0] <= MOST_MILLION_RATIO * tidy[0],
        f"a million eyes in under {MOST_MEGABYTES} MB": million[1] < MOST_MEGABYTES,
    }
    return [
        Finding(
            "Reading and screening",
            f"Processor time of reading and screening in a fresh process, without start-up; the least of {REPEATS} "
            "runs, and one run of pandas. The messy file has a title, other headers, a legacy encoding, semicolons, "
            "decimal commas, units, whole prescriptions, empty and repeated rows and a summary. Each ratio is to our "
            "time for 100,000 tidy eyes in the same format.",
            ["File", "Seconds", "Ratio", "Peak MB"],
            [
                (title, f"{own[0]:.2f}", f"{own[0] / base[0]:.1f}", f"{own[1]:.0f}")
                for title, (own, base) in runs.items()
            ],
            missed=[target for target, met in targets.items() if not met],
        )
    ]


def _with_comma(cell: Any) -> Any:
    return str(cell).replace(".", ",") if isinstance(cell, float) else cell


def _measure(job: tuple[str, str], path: Path, repeats: int) -> tuple[float, float]:
    """Seconds and megabytes."""
    command = [sys.executable, "-c", SCRIPT.format(*job), str(path)]
    outputs = (subprocess.run(command, capture_output=True, check=True).stdout.split() for _ in range(repeats))
    seconds, peak = min((float(seconds), float(peak)) for seconds, peak in outputs)
    return seconds, peak / 1000
