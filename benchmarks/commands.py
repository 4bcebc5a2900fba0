"""Every command, through the command line and from Python, on small and large files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import iolopt as api
from benchmarks.reading import write_messy
from benchmarks.timing import SEED, cohort, iolopt, seconds_for, write_tidy
from iolopt.simulation.year import CALCULATOR
from validation.study import StudyResult

SIZES = (100, 888, 10_000, 100_000)
HEADER = [f"{count:,} eyes" for count in SIZES]
COMMANDS = ("check", "optimise", "audit", "bootstrap", "compare", "elp-ml", "predict")
CLINIC_SIZES = (1250, 20_000)
MANY_GROUPS, EYES_IN_GROUPS = 300, 10_000


def _command_line(command: str, path: Path, *options: object) -> float:
    given = ["--constants", "A=119.2"] if command == "predict" else []
    return seconds_for(iolopt(command, path, *given, *options))


def _both_ways(command: str, path: Path) -> str:
    function = getattr(api, command.replace("-", "_"))
    given: dict[str, Any] = {"current": {"srkt": {"A": 119.2}}} if command == "predict" else {}
    return f"{_command_line(command, path, '--json'):.2f} / {seconds_for(partial(function, path, **given)):.2f}"


def _sample(folder: Path, count: int) -> str:
    path = folder / "sample.xlsx"

    def fresh(write: Callable[[], object]) -> float:
        def task() -> None:
            path.unlink(missing_ok=True)
            write()

        return seconds_for(task)

    return f"{fresh(iolopt('sample', path, '--eyes', count)):.2f} / {fresh(partial(api.sample, path, count)):.2f}"


def _sizes(folder: Path, paths: Sequence[Path]) -> StudyResult:
    rows = [[f"`{command}`", *(_both_ways(command, path) for path in paths)] for command in COMMANDS]
    return StudyResult(
        "Every command",
        "Seconds on a tidy CSV file with one lens and all five formulas: the command with `--json` in a new process, "
        "and then the Python function once it is loaded. `predict` has one formula, and `sample` writes a workbook.",
        ["Command", *HEADER],
        [*rows, ["`sample`", *(_sample(folder, count) for count in SIZES)]],
    )


def _kinds_of_run(folder: Path, tidy: Path) -> StudyResult:
    messy, eyes = folder / "messy.csv", cohort(EYES_IN_GROUPS)
    write_messy(messy, eyes)
    grouped = write_tidy(folder / "groups.csv", cohort(EYES_IN_GROUPS, MANY_GROUPS))
    config = folder / "lenses.yaml"
    config.write_text("pool: [lens]")
    rows = []
    for command in COMMANDS:
        pooled = ["-c", config] if command == "predict" else []
        runs: list[tuple[Any, ...]] = [
            (messy, "--json"),
            (grouped, "--json", *pooled),
            (tidy, "--out", folder / command),
        ]
        rows.append([f"`{command}`", *(f"{_command_line(command, *run):.2f}" for run in runs)])
    return StudyResult(
        "Messy files, many groups and every report",
        f"Seconds for the command line on {EYES_IN_GROUPS:,} eyes, with `--json` but for the last column.",
        ["Command", "Messy file", f"{MANY_GROUPS} lenses", "Every report"],
        rows,
    )


def _clinic(folder: Path, count: int) -> list[float]:
    exports, config = api.sample(folder / f"clinic-{count}", count, SEED, clinic=True), folder / f"{count}.yaml"
    config.write_text(f"{{predictions: [{CALCULATOR}], advice: {{formula: {CALCULATOR}}}}}")

    def init() -> None:
        config.with_stem("new").unlink(missing_ok=True)
        iolopt("init", exports, "-c", config.with_stem("new"))()

    seconds = [seconds_for(init)]
    for command in COMMANDS:
        fitted = ["--from", folder / "elp-ml" / "model.json"] if command == "predict" else []
        seconds.append(seconds_for(iolopt(command, exports, "-c", config, *fitted, "--out", folder / command)))
    return seconds


def _whole_clinic(folder: Path) -> StudyResult:
    columns = [_clinic(folder / "clinics", count) for count in CLINIC_SIZES]
    return StudyResult(
        "A whole clinic",
        "Seconds for the command line with every report, on the two exports of `sample --clinic`: six lenses, two "
        "biometers and an undisclosed formula. `predict` uses the learned model on all the eyes.",
        ["Command", *(f"{count:,} eyes" for count in CLINIC_SIZES)],
        [
            [f"`{command}`", *(f"{seconds:.2f}" for seconds in row)]
            for command, row in zip(("init", *COMMANDS), zip(*columns, strict=True), strict=True)
        ],
    )


def _limits(folder: Path) -> StudyResult:
    small, large = (write_tidy(folder / f"{count}.xlsx", cohort(count)) for count in (888, 3000))
    runs = {
        "`optimise`, 888 eyes, every report": (
            _command_line("optimise", small, "--constants", "A=119", "--out", folder / "a"),
            3,
        ),
        "`compare --json`, 888 eyes": (_command_line("compare", small, "--json"), 2),
        "`elp-ml`, 3,000 eyes, every report": (_command_line("elp-ml", large, "--out", folder / "b"), 20),
    }
    return StudyResult(
        "Runs with a time limit",
        "The command line on a workbook, with five formulas.",
        ["Run", "Seconds", "Target"],
        [[name, f"{seconds:.2f}", limit] for name, (seconds, limit) in runs.items()],
        missed=[name for name, (seconds, limit) in runs.items() if seconds > limit],
    )


def findings() -> list[StudyResult]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        paths = [write_tidy(folder / f"{count}.csv", cohort(count)) for count in SIZES]
        return [_limits(folder), _whole_clinic(folder), _sizes(folder, paths), _kinds_of_run(folder, paths[2])]
