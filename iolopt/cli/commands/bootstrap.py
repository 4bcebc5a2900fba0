from typing import Annotated

from typer import Option

from iolopt.cli.job import Invocation, job_command
from iolopt.cli.options import chance, clustering, fitting, formulas, grouping


@job_command(formulas, grouping, fitting, chance, clustering)
def command(
    job: Invocation,
    resamples: Annotated[int | None, Option(help="How many refits. Default: 1000.")] = None,
    method: Annotated[
        str | None, Option(metavar="NAME", help="patients (default), or residuals as in the bootstrap paper.")
    ] = None,
) -> None:
    """Say how certain the constants are, by refitting resamples.

    \b
    Examples:
      iolopt bootstrap eyes.xlsx
      iolopt bootstrap eyes.xlsx --formula haigis --resamples 5000
      iolopt bootstrap eyes.xlsx --method residuals --level 0.9
    """
    from iolopt.jobs.bootstrap import bootstrap

    job.show(bootstrap(job.data, job.config, resamples=resamples, method=method, **job.options))
