"""What the commands that read data have in common: their shared options, and showing the result."""

import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from iolopt.cli.options import Overrides, alarms
from iolopt.cli.progress_bar import progress_bar
from iolopt.cli.reading import reading
from iolopt.errors import InputError
from iolopt.report.formats import LATEST, check_formats

if TYPE_CHECKING:
    from iolopt.jobs.report import Alarm, Report

ALARM_STATUS = 3
DEFAULT_CONFIG = Path("iolopt.yaml")

DataArgument = Annotated[list[Path], Argument(metavar="DATA", help="Workbooks or CSV files, or a folder of them.")]
ConfigOption = Annotated[
    Path | None, Option("--config", "-c", metavar="FILE", help="YAML settings. Default: iolopt.yaml, if it is here.")
]


@dataclass(frozen=True)
class Invocation:
    data: DataArgument
    options: Overrides
    config: ConfigOption = None
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="DIR", help="Folder for the files. Default: a new one under results/."),
    ] = None
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            metavar="NAME",
            help="Files to write: html, xlsx, json, csv, or svg for each figure. Repeatable. Default: all but svg.",
        ),
    ] = None
    json: Annotated[bool, Option("--json", help="Print the JSON report alone. Files need --out then.")] = False
    quiet: Annotated[bool, Option("--quiet", help="Print only what needs attention.")] = False

    running: ExitStack = field(default_factory=ExitStack, init=False)  # holds the progress bar

    def __post_init__(self) -> None:
        if self.out and not next(path for path in (self.out, *self.out.absolute().parents) if path.exists()).is_dir():
            raise InputError(f"--out {self.out} is a file, or lies under one. Give a folder.")
        if self.out and LATEST.is_symlink() and self.out.absolute() == LATEST.absolute():
            raise InputError(
                "results/latest is a link to an earlier run, which --out would replace. Choose another folder."
            )
        check_formats(self.formats or ())
        if self.config is None and DEFAULT_CONFIG.exists():
            object.__setattr__(self, "config", DEFAULT_CONFIG)
            if not self.quiet:
                tell(f"Settings: {DEFAULT_CONFIG}")

    def show(self, report: "Report", files_by_default: bool = True) -> None:
        from iolopt.report.json_report import report_json

        self.running.close()
        report = replace(report, configuration=str(self.config) if self.config else None)
        if report.settings.alarms.fail_on:
            from iolopt.jobs.alarms import with_alarms

            report = with_alarms(report, (self.out or LATEST) / "report.json")
        if self.out or not self.json:
            self._write_and_print(report, write=files_by_default or self.out is not None)
        if self.json:
            print(report_json(report))
        for alarm in report.alarms:
            tell(_announced(alarm))
        if report.alarms:
            raise Exit(ALARM_STATUS)

    def _write_and_print(self, report: "Report", write: bool) -> None:
        from iolopt.report.document import Paragraph
        from iolopt.report.folder import document_of, write_run
        from iolopt.report.terminal import print_blocks

        document = document_of(report)
        # The files give the alarms first; the terminal gives them last, on standard error.
        notices = [Paragraph(_announced(alarm), attention=True) for alarm in report.alarms]
        filed = replace(document, answer=[*notices, *document.answer])
        folder = write_run(report, filed, self.out, self.formats or ()) if write else None
        if self.json:
            return
        # A reader that has gone, as `head` does, must not hide an alarm's status.
        with suppress(BrokenPipeError, SystemExit):
            print_blocks(document.quiet if self.quiet else document.answer)
        if folder and not self.quiet:
            tell(f"Files: {folder}")


def _announced(alarm: "Alarm") -> str:
    return f"Alarm ({alarm.name}): {alarm.message}"


def tell(message: str) -> None:
    """Print a message, which may hold a user's text, on standard error."""
    from iolopt.report.document import printable

    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def job_command(
    *groups: Callable[..., Overrides], invocation: Callable[..., Any] = Invocation
) -> Callable[[Callable[..., Any]], Callable[..., None]]:
    """Give a command these groups of options, and those that every job has. Its first parameter gets the job."""
    shared: list[Callable[..., Overrides]] = [*groups, reading, *([alarms] if invocation is Invocation else [])]

    def decorate(command: Callable[..., Any]) -> Callable[..., None]:
        @wraps(command)
        def run(**values: Any) -> None:
            def given(function: Callable[..., Any]) -> dict[str, Any]:
                return {name: values[name] for name in inspect.signature(function).parameters if name in values}

            options = {key: value for group in shared for key, value in group(**given(group)).items()}
            job = invocation(options=options, **given(invocation))
            with job.running:
                job.running.enter_context(progress_bar(wanted=not job.quiet))
                command(job, **given(command))

        sources: list[Callable[..., Any]] = [command, *shared, invocation]
        parameters = [
            parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
            for function in sources
            for parameter in inspect.signature(function).parameters.values()
            if parameter.name not in ("job", "options")
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
