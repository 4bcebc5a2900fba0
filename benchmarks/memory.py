"""The inputs that could take the most memory."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.timing import cohort, iolopt, peak_gigabytes, write_tidy
from validation.study import StudyResult

MOST_GIGABYTES = 0.5


def findings() -> list[StudyResult]:
    eyes, rng = cohort(1000), np.random.default_rng(0)
    columns = {f"F{number}": (eyes.seq + rng.normal(0, 0.4, len(eyes))).round(2) for number in range(31)}
    with TemporaryDirectory() as name:
        folder = Path(name)
        study = write_tidy(folder / "study.csv", replace(eyes, predictions=columns))
        iolopt("optimise", study, "--format", "json", "--out", folder / "fitted")()
        runs: dict[str, list[object]] = {
            "`compare`, 1,000 eyes and 31 prediction columns": [
                "compare",
                study,
                *(f"--prediction={it}" for it in columns),
            ],
            "`predict`, 100,000 eyes and five formulas": [
                *("predict", write_tidy(folder / "new.csv", cohort(100_000))),
                *("--from", folder / "fitted" / "report.json"),
            ],
        }
        peaks = {work: peak_gigabytes([*command, "--out", folder / str(command[0])]) for work, command in runs.items()}
    return [
        StudyResult(
            "Memory",
            f"The command line with every report, in its largest process. The target is under {MOST_GIGABYTES} GB.",
            ["Work", "Peak (GB)"],
            [[work, f"{peak:.2f}"] for work, peak in peaks.items()],
            missed=[work for work, peak in peaks.items() if peak >= MOST_GIGABYTES],
        )
    ]
