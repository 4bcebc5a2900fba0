"""The inputs that could take the most memory."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import cohort, iolopt, peak_gigabytes, write_tidy
from validation.study import StudyResult


def findings() -> list[StudyResult]:
    eyes, rng = cohort(1000), np.random.default_rng(0)
    columns = {f"F{number}": (eyes.seq + rng.normal(0, 0.4, len(eyes))).round(2) for number in range(31)}
    with TemporaryDirectory() as name:
        folder = Path(name)
        study = write_tidy(folder / "study.csv", replace(eyes, predictions=columns))
        iolopt("optimise", study, "--format", "json", "--out", folder / "fitted")()
        fitted = ["--from", folder / "fitted" / "report.json"]
        runs: list[tuple[str, list[object], float]] = [
            (
                "`compare`, 1,000 eyes and 31 prediction columns",
                ["compare", study, *(f"--prediction={it}" for it in columns)],
                0.5,
            )
        ]
        for count, limit in ((100_000, 0.5), (1_000_000, 3)):
            new = write_tidy(folder / f"{count}.csv", cohort(count))
            runs.append((f"`predict`, {count:,} eyes and five formulas", ["predict", new, *fitted], limit))
        peaks = [(work, peak_gigabytes([*run, "--out", folder / str(run[0])]), limit) for work, run, limit in runs]
    return [
        StudyResult(
            "Memory",
            "The command line with every report, in its largest process.",
            ["Work", "Peak (GB)", "Target"],
            [[work, f"{peak:.2f}", f"under {limit:g}"] for work, peak, limit in peaks],
            missed=[work for work, peak, limit in peaks if peak >= limit],
        )
    ]
