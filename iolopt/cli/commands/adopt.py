from datetime import date
from pathlib import Path
from typing import Annotated

from typer import Option

from iolopt.cli.job import DEFAULT_CONFIG
from iolopt.errors import InputError
from iolopt.report.formats import RESULTS


def command(
    lens: Annotated[list[str] | None, Option(metavar="NAME", help="Only this lens was changed. Repeatable.")] = None,
    day: Annotated[
        str | None, Option("--date", metavar="YYYY-MM-DD", help="The day that they were entered. Default: today.")
    ] = None,
    run: Annotated[
        Path | None, Option("--from", metavar="DIR", help="The folder of the run. Default: the last under results/.")
    ] = None,
    config: Annotated[
        Path | None,
        Option("--config", "-c", metavar="FILE", help="The settings to change. Default: that run's, or iolopt.yaml."),
    ] = None,
) -> None:
    """Record that the last sheet's new constants were entered.

    Takes the rows marked "change" and no others. The constants that they replace are kept, with the date.

    \b
    Examples:
      iolopt adopt
      iolopt adopt --lens SN60WF --date 2026-12-01
    """
    from filelock import FileLock

    from iolopt.jobs.adopt import adoption, read_sheet
    from iolopt.report.adopt import blocks
    from iolopt.report.terminal import print_blocks
    from iolopt.settings.editing import change_file
    from iolopt.settings.yaml_file import read_yaml

    entered, run = _day(day), run or _last_run()
    report = run / "report.json" if run.is_dir() else run
    sheet = read_sheet(report)
    path = config or Path(sheet.configuration or DEFAULT_CONFIG)
    # The lock lies with the results, where it litters no folder of the user's.
    with FileLock(report.with_name(".iolopt-lock")):
        found = adoption(sheet, read_yaml(path) if path.exists() or sheet.configuration else {}, lens or (), entered)
        if found.recorded:
            change_file(path, found.changes)
    print_blocks(blocks(found, run, entered, path))


def _day(text: str | None) -> date:
    try:
        return date.fromisoformat(text) if text else date.today()
    except ValueError:
        raise InputError(f"Cannot read the date '{text}'. Write it like 2026-12-01.") from None


def _last_run() -> Path:
    runs = [folder for folder in RESULTS.glob("*-optimise-*") if not folder.name.startswith(".") and folder.is_dir()]
    if not runs:
        raise InputError(
            f"There is no sheet to adopt: {RESULTS} holds no run of 'iolopt optimise'. Run that first in this folder, "
            "or name the folder of a run with --from."
        )
    return max(runs)
