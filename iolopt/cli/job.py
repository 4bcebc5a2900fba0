"""What the commands that read data have in common: their shared options, and showing the result."""

import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from iolopt.cli.options import Overrides
from iolopt.cli.progress_bar import progress_bar
from iolopt.cli.reading import reading
from iolopt.errors import InputError

if TYPE_CHECKING:
    from iolopt.analyses.report import Report

Command = Callable[..., None]


@dataclass(frozen=True)
class Job:
    data: Annotated[list[Path], Argument(metavar="DATA", help="Workbooks or CSV files, or a folder of them.")]
    options: Overrides
    config: Annotated[Path | None, Option("--config", "-c", metavar="FILE", help="YAML settings.")] = None
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="DIR", help="Folder for the files. Default: a new one under results/."),
    ] = None
    json: Annotated[bool, Option("--json", help="Print the JSON report alone. Files need --out then.")] = False
    quiet: Annotated[bool, Option("--quiet", help="Print only what needs attention.")] = False

    bar: ExitStack = field(default_factory=ExitStack, init=False)

    def __post_init__(self) -> None:
        if self.out and not next(path for path in (self.out, *self.out.absolute().parents) if path.exists()).is_dir():
            raise InputError(f"--out {self.out} is a file, or lies under one. Give a folder.")

    def show(self, report: "Report") -> None:
        """Print and write the report, with the document from the module of the command's name."""
        from iolopt.report.folder import report_json, write_run

        self.bar.close()
        if self.json and not self.out:
            print(report_json(report))
            return
        from iolopt.report.document import Paragraph, printable
        from iolopt.report.ledger import with_ledger
        from iolopt.report.terminal import print_blocks

        view = import_module(f"iolopt.report.{report.command.replace('-', '_')}")
        document = with_ledger(view.document(report), report.data)
        folder = write_run(report, document, self.out)
        if self.json:
            print(report_json(report))
        elif self.quiet:
            print_blocks(block for block in document.answer if isinstance(block, Paragraph) and block.attention)
        else:
            print_blocks(document.answer)
            print(printable(f"Files: {folder}"), file=sys.stderr)


def job_command(*groups: Callable[..., Overrides]) -> Callable[[Command], Command]:
    """Give a command the options of `Job`, of reading and of these groups. Its first parameter gets the job."""
    shared: list[Callable[..., Overrides]] = [*groups, reading]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**values: Any) -> None:
            def given(function: Callable[..., Any]) -> dict[str, Any]:
                return {name: values[name] for name in inspect.signature(function).parameters if name in values}

            options = {key: value for group in shared for key, value in group(**given(group)).items()}
            job = Job(options=options, **given(Job))
            with job.bar:
                job.bar.enter_context(progress_bar(wanted=not job.quiet))
                command(job, **given(command))

        sources: list[Callable[..., Any]] = [command, *shared, Job]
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
