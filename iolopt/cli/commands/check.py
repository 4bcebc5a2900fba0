import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from iolopt.cli.job import Invocation, job_command, tell
from iolopt.cli.options import grouping, outside_predictions
from iolopt.errors import InputError

TEXTS_SHOWN = 30


@job_command(grouping, outside_predictions)
def command(
    job: Invocation,
    write_config: Annotated[
        Path | None, Option(metavar="FILE", help="Write the proposals to this new YAML file, even if the run stops.")
    ] = None,
) -> None:
    """Show how your files are read, without giving constants.

    Lists the columns, the rows left out, the groups and the formulas that can run. Writes files only with --out.

    \b
    Examples:
      iolopt check eyes.xlsx
      iolopt check biometry.csv outcomes.xlsx --write-config clinic.yaml
    """
    from iolopt.findings.questions import Question
    from iolopt.intake.interview import Unanswered
    from iolopt.intake.ledger import Ledger
    from iolopt.jobs.check import check
    from iolopt.report.check import starting_configuration
    from iolopt.settings.resolve import resolve_settings

    try:
        report = check(job.data, job.config, **job.options)
    except Unanswered as stop:
        ledger = stop.ledger or Ledger()
        _show_free_text(job, ledger.free_text)
        if write_config:
            settings = resolve_settings(job.config, **job.options)
            _write_new(job, write_config, starting_configuration(settings, ledger, stop.questions))
        raise
    if write_config:
        questions = [finding for finding in report.findings if isinstance(finding, Question)]
        _write_new(job, write_config, starting_configuration(report.settings, report.data, questions, report))
    _show_free_text(job, report.data.free_text)
    job.show(report, files_by_default=False)


def _show_free_text(job: Invocation, texts: dict[str, list[str]]) -> None:
    """It may hold names, so it goes to a person at a terminal and never into a file or a log."""
    if sys.stdout.isatty() and sys.stderr.isatty() and not (job.quiet or job.json):
        for header, own in texts.items():
            shown = list(dict.fromkeys(own))
            more = [f"and {len(shown) - TEXTS_SHOWN} more"] if len(shown) > TEXTS_SHOWN else []
            tell("\n  ".join([f"Not understood in '{header}':", *shown[:TEXTS_SHOWN], *more]))


def _write_new(job: Invocation, path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from None
    if not job.quiet:
        tell(f"Wrote {path}. Read it, and use it with --config.")
