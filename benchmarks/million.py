"""Whether time and memory keep in step with the eyes."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import best_of, cohort, iolopt, peak_gigabytes, write_tidy
from validation.study import StudyResult


def findings() -> list[StudyResult]:
    with TemporaryDirectory() as name:
        return [_scaling(Path(name))]


def _scaling(folder: Path) -> StudyResult:
    paths = [write_tidy(folder / f"{count}.csv", cohort(count)) for count in (100_000, 1_000_000)]
    rows, missed = [], []
    for name, options in (("`--json`", ["--json"]), ("every report", ["--out", str(folder / "out")])):
        small, large = best_of(1, *(iolopt("optimise", path, *options) for path in paths))
        memory = peak_gigabytes(["optimise", paths[1], *options])
        rows.append([name, f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}×", f"{memory:.2f}"])
        missed += [f"a million eyes with {name}"] if large > 12 * small or memory >= 2 else []
    return StudyResult(
        "A million eyes",
        "`optimise` with five formulas on a CSV file. The targets are at most 12 times the time of 100,000 eyes, and "
        "under 2 GB.",
        ["Output", "100,000 eyes (s)", "A million (s)", "Ratio", "Peak memory (GB)"],
        rows,
        missed=missed,
    )
