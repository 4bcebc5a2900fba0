from iolopt.cli.job import Invocation, job_command
from iolopt.cli.options import chance, formulas, grouping


@job_command(formulas, grouping, chance)
def command(job: Invocation) -> None:
    """Learn the lens position, and test it on patients that it never saw.

    Says for each formula whether to use the learned position, and writes model.json for 'iolopt predict'.

    \b
    Examples:
      iolopt elp-ml eyes.xlsx
      iolopt elp-ml eyes.xlsx --formula haigis --out learned
      iolopt predict new.xlsx --from learned/model.json
    """
    from iolopt.jobs.elp_ml import elp_ml

    job.show(elp_ml(job.data, job.config, **job.options))
