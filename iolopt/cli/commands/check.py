from pathlib import Path
from typing import Annotated

from typer import Option

from iolopt.cli.job import Job, job_command, tell
from iolopt.cli.options import grouping, outside_predictions
from iolopt.errors import InputError


@job_command(grouping, outside_predictions)
def command(
    job: Job,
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
    from iolopt.analyses.check import check
    from iolopt.report.check import starting_configuration
    from iolopt.report.document import Paragraph
    from iolopt.report.folder import document_of
    from iolopt.report.terminal import print_blocks

    prints_only = not (job.out or job.json)
    if prints_only and job.options["alarms"]["fail_on"]:
        raise InputError("check raises alarms only with a report. Add --json or --out to --fail-on.")
    report = check(job.data, job.config, **job.options)
    if write_config:
        _write_new(write_config, starting_configuration(report))
        if not job.quiet:
            tell(f"Wrote {write_config}. Use it with --config.")
    if prints_only:
        # A check must not take the place of the latest results.
        blocks = document_of(report).answer
        print_blocks(block for block in blocks if not job.quiet or (isinstance(block, Paragraph) and block.attention))
    else:
        job.show(report)


def _write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from None
