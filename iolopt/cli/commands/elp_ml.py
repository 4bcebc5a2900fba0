from iolopt.cli.job import Invocation, job_command
from iolopt.cli.options import chance, formulas, grouping, outside_predictions


@job_command(formulas, grouping, outside_predictions, chance)
def command(job: Invocation) -> None:
    """Learn the clinic's own formula, and test it on patients that it never saw.

    Says whether it beats every optimised formula and --prediction column, and whether a learned lens position helps
    each formula. Writes model.json for 'iolopt predict'.

    \b
    Examples:
      iolopt elp-ml eyes.xlsx
      iolopt elp-ml eyes.xlsx --formula clinic --prediction Barrett --out learned
      iolopt predict new.xlsx --from learned/model.json
    """
    from iolopt.jobs.elp_ml import elp_ml

    job.show(elp_ml(job.data, job.config, **job.options))
