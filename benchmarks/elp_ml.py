"""How long `iolopt elp-ml` takes, and `iolopt predict` with its model."""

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

TARGET_SECONDS = 20.0
# Eyes and lens models. The first is the one with a target.
RUNS = ((3000, 1), (100, 1), (888, 1), (10_000, 1), (100_000, 1), (3000, 30))


def findings() -> list[Finding]:
    seconds = [_learn_and_predict(*run) for run in RUNS]
    rows = [
        [f"{eyes:,}", lenses, *(f"{time:.1f}" for time in own)]
        for (eyes, lenses), own in zip(RUNS, seconds, strict=True)
    ]
    learning = seconds[0][0]
    return [
        Finding(
            "Learning the lens position",
            "Seconds for each command on a simulated CSV file, in a new process. `elp-ml` runs five formulas with five "
            "arms, five folds and the learning curve, and writes every file. `predict --json` then uses its model on "
            "the same eyes.",
            ["Eyes", "Lens models", "`elp-ml`", "`predict`"],
            rows,
            missed=[f"3,000 eyes take {learning:.0f} s, against {TARGET_SECONDS:g} s"] * (learning >= TARGET_SECONDS),
        )
    ]


def _learn_and_predict(count: int, lenses: int) -> tuple[float, float]:
    eyes = Clinic().simulate(count, seed=1000)
    names = np.array([f"Lens {number}" for number in range(lenses)], dtype=object)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = folder / "eyes.csv"
        write_columns(data, sheet_columns(replace(eyes, labels={"lens": names[eyes.patient % lenses]})))
        return (
            _seconds("elp-ml", data, "--out", folder / "out"),
            _seconds("predict", data, "--from", folder / "out" / "model.json", "--json"),
        )


def _seconds(*arguments: str | Path) -> float:
    began = perf_counter()
    subprocess.run(
        [sys.executable, "-m", "iolopt", *arguments], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    return perf_counter() - began
