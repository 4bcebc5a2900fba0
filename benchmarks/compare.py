"""How long `iolopt compare` takes, from start to finish."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from iolopt.analyses.sample import sheet_columns, write_columns
from iolopt.simulation import Clinic
from validation.study import Finding

TARGET_SECONDS = 2.0
# Eyes, lens models, further options and repeats. The first is the one with a target.
RUNS = (
    (888, 1, (), 5),
    (888, 1, ("--solvers",), 1),
    (100, 1, (), 3),
    (10_000, 1, (), 1),
    (100_000, 1, (), 1),
    (30_000, 300, (), 1),
)


def findings() -> list[Finding]:
    seconds = [_seconds(*run) for run in RUNS]
    rows = [
        [f"{eyes:,}", lenses, " ".join(["--json", *options]), f"{time:.2f}"]
        for (eyes, lenses, options, _), time in zip(RUNS, seconds, strict=True)
    ]
    return [
        Finding(
            "Comparing formulas",
            "`iolopt compare` on a simulated workbook, in a new process: start-up, reading, five formulas with their "
            "folds, every test with 1,999 resamples, the subgroups and the report. Short runs are the best of a few.",
            ["Eyes", "Lens models", "Options", "Seconds"],
            rows,
            missed=[f"888 eyes take {seconds[0]:.1f} s, against {TARGET_SECONDS:g} s"] * (seconds[0] > TARGET_SECONDS),
        )
    ]


def _seconds(count: int, lenses: int, options: tuple[str, ...], repeats: int) -> float:
    eyes = Clinic().simulate(count, seed=0)
    eyes = replace(
        eyes, labels={"lens": np.array([f"Lens {patient % lenses}" for patient in eyes.patient], dtype=object)}
    )
    times = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "eyes.xlsx"
        write_columns(path, sheet_columns(eyes))
        for _ in range(repeats):
            began = perf_counter()
            command = [sys.executable, "-m", "iolopt", "compare", str(path), "--json", *options]
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            times.append(perf_counter() - began)
    return min(times)
