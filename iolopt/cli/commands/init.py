import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from typer import Option

from iolopt.cli.job import DEFAULT_CONFIG, DataArgument, job_command
from iolopt.cli.options import Overrides, UsesOption, outside_predictions
from iolopt.cli.system import expanded, tell


@dataclass(frozen=True)
class Sitting:
    data: DataArgument
    options: Overrides
    config: Annotated[Path, Option("--config", "-c", metavar="FILE", help="The file to write, or to add to.")] = (
        DEFAULT_CONFIG
    )
    quiet: bool = field(default=True, init=False)  # a progress bar would run through the questions
    running: ExitStack = field(default_factory=ExitStack, init=False)


@job_command(outside_predictions, invocation=Sitting)
def command(job: Sitting, uses: UsesOption = None) -> None:
    """Set up once: answer the questions about your files, lenses and constants.

    Writes iolopt.yaml, which every command then finds. Run again, it asks only about what is new. Without a terminal
    it asks nothing, and writes the open questions as comments.

    \b
    Examples:
      iolopt init exports
      iolopt init biometry.csv records.xlsx
    """
    from iolopt.cli.prompts import Prompter
    from iolopt.formulas import FORMULAS
    from iolopt.jobs.init import new_setup, unattended
    from iolopt.report.configuration import closing_lines, save_setup

    options = job.options | {"advice": {"formula": uses}}
    if uses and uses not in FORMULAS:
        options["predictions"] = list(dict.fromkeys([*(options["predictions"] or ()), uses]))
    attended = sys.stdin.isatty() and sys.stdout.isatty()
    setup = new_setup(expanded(job.data), job.config if job.config.exists() else None, options)
    setup.run(Prompter() if attended else unattended)
    tell("\n".join(closing_lines(setup, job.config, save_setup(setup, job.config, attended), job.data)))
    if setup.stop:
        raise setup.stop
