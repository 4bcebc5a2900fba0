import sys
from typing import Annotated

from typer import Option

from iolopt.cli.job import Invocation, job_command
from iolopt.cli.options import UsesOption, chance, outside_predictions
from iolopt.cli.system import tell


@job_command(outside_predictions, chance)
def command(
    job: Invocation,
    uses: UsesOption = None,
    surgeon_codes: Annotated[
        bool, Option("--surgeon-codes", help="Show surgeons as codes. Only a terminal gets the key.")
    ] = False,
) -> None:
    """Audit the clinic's results against what was promised, and review the misses.

    Counts every refracted eye, and needs no biometry. Gives the benchmarks, and the results by surgeon, lens, biometer
    and period.

    \b
    Examples:
      iolopt audit exports
      iolopt audit exports --since 2026-01-01 --until 2026-12-31 --surgeon-codes
      iolopt audit records.xlsx --uses "Barrett predicted"
    """
    from iolopt.jobs.audit import audit

    own = {"advice": {"formula": uses}, "audit": {"surgeon_codes": surgeon_codes or None}}
    report = audit(job.data, job.config, **own, **job.options)
    if report.names and sys.stdout.isatty() and sys.stderr.isatty() and not (job.quiet or job.json):
        tell(f"The key, which no file holds: {', '.join(f'{code} is {name}' for code, name in report.names.items())}.")
    job.show(report)
