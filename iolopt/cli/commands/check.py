from pathlib import Path
from typing import Annotated

from typer import Option

from iolopt.cli.job import Invocation, job_command, tell
from iolopt.cli.options import grouping, outside_predictions
from iolopt.errors import InputError


@job_command(grouping, outside_predictions)
def command(
    job: Invocation,
    write_config: Annotated[
        Path | None, Option(metavar="FILE", help="Write a starting configuration to this new YAML file.")
    ] = None,
) -> None:
    """Show how your files are read, without giving constants.

    Lists the columns, the rows left out, the groups and the formulas that can run. Writes files only with --out.

    \b
    Examples:
      iolopt check eyes.xlsx
      iolopt check biometry.csv outcomes.xlsx --write-config clinic.yaml
    """
    from iolopt.jobs.check import check
    from iolopt.report.check import starting_configuration

    report = check(job.data, job.config, **job.options)
    if write_config:
        _write_new(write_config, starting_configuration(report))
        if not job.quiet:
            tell(f"Wrote {write_config}. Use it with --config.")
    job.show(report, files_by_default=False)


def _write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from None
