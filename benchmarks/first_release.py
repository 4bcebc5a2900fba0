"""The jobs that no other tool does, beside release 0.1.0."""

import compileall
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.ratios import Ratio
from benchmarks.timing import LONG, cohort, iolopt, python, side_by_side, write_tidy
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
        files = {count: write_tidy(folder / f"{count}.csv", cohort(count)) for count in (888, 10_000, 30_000, 100_000)}
        lenses = write_tidy(folder / "lenses.csv", cohort(10_000, 300))
        runs: list[tuple[str, list[object], float, float]] = [
            ("`elp-ml`, 888 eyes, every report", ["elp-ml", files[888], "--out", folder / "out"], 2, 4),
            ("`elp-ml`, 10,000 eyes of 300 lenses", ["elp-ml", lenses, "--json"], 10, 30),
            ("`compare`, 30,000 eyes", ["compare", files[30_000], "--json"], 2.5, 5),
            ("`bootstrap`, 30,000 eyes", ["bootstrap", files[30_000], "--json"], 2, 5),
        ]
        for objective in ("median", "medae", "interval"):
            for command, count in (("optimise", 10_000), ("optimise", 100_000), ("bootstrap", 888)):
                arguments: list[object] = [command, files[count], "--json", "-f", "haigis", "--objective", objective]
                runs.append((f"`{command}` for `{objective}`, {count:,} eyes", arguments, 3, 10))
        ratios = [
            Ratio(work, "0.1.0", *side_by_side(python("-c", old, *command), iolopt(*command)), required, goal)
            for work, command, required, goal in runs
        ]
    return [
        StudyResult(
            "Beside the first release",
            f"The command line, with `--json` unless stated: the best of three runs, or one run beyond {LONG:g} s. "
            "The objectives are for Haigis alone, and "
            "the other rows for five formulas. `elp-ml` now also learns and tests the clinic's own formula.",
            ["Work", "Baseline", "Baseline (s)", "iolopt (s)", "Ratio", "Required / goal"],
            [ratio.row() for ratio in ratios],
            missed=[target for ratio in ratios for target in ratio.missed()],
        )
    ]
