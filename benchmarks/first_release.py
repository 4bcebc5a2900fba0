"""The jobs that no other tool does, beside release 0.1.0."""

import compileall
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ratios import Ratio
from benchmarks.timing import best_of, cohort, iolopt, python, write_tidy
from validation.study import StudyResult

RELEASE = "ae6bcad"
ROOT = Path(__file__).parent.parent


def findings() -> list[StudyResult]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "archive", "--output", folder / "old.zip", RELEASE, "iolopt"], cwd=ROOT, check=True)
        shutil.unpack_archive(folder / "old.zip", folder)
        compileall.compile_dir(folder, quiet=1)
        old = f"import sys; sys.path.insert(0, {name!r}); from iolopt.cli.app import main; main()"
        small, medium, large = (write_tidy(folder / f"{count}.csv", cohort(count)) for count in (888, 10_000, 30_000))
        lenses = write_tidy(folder / "lenses.csv", cohort(1000, 30))
        runs: list[tuple[str, list[object], float, float]] = [
            ("`elp-ml`, 888 eyes, every report", ["elp-ml", small, "--out", folder / "out"], 2, 4),
            ("`elp-ml`, 30 lenses of 33 eyes", ["elp-ml", lenses, "--json"], 10, 30),
            ("`compare`, 30,000 eyes", ["compare", large, "--json"], 2.5, 5),
            ("`bootstrap`, 30,000 eyes", ["bootstrap", large, "--json"], 2, 5),
        ]
        for objective in ("median", "medae", "interval"):
            for command, path, count in (("optimise", medium, "10,000"), ("bootstrap", small, "888")):
                arguments: list[object] = [command, path, "--json", "--formula", "haigis", "--objective", objective]
                runs.append((f"`{command}` for `{objective}`, {count} eyes", arguments, 3, 10))
        ratios = [
            Ratio(work, "0.1.0", theirs, ours, required, goal)
            for work, command, required, goal in runs
            for theirs, ours in [best_of(1, python("-c", old, *command), iolopt(*command))]
        ]
    return [
        StudyResult(
            "Beside the first release",
            "One run each of the command line, with `--json` unless stated. The objectives are for Haigis alone, and "
            "the other rows for five formulas. `elp-ml` now also learns and tests the clinic's own formula.",
            ["Work", "Baseline", "Baseline (s)", "iolopt (s)", "Ratio", "Required / goal"],
            [ratio.row() for ratio in ratios],
            missed=[target for ratio in ratios for target in ratio.missed()],
        )
    ]
