from iolopt.cli.constants import ConstantsOption, constants_by_formula
from iolopt.cli.job import Job, job_command
from iolopt.cli.options import chance, fitting, formulas, grouping


@job_command(formulas, grouping, fitting, chance)
def command(job: Job, constants: ConstantsOption = None) -> None:
    """Find the best constants for each lens and formula.

    \b
    Examples:
      iolopt optimise eyes.xlsx
      iolopt optimise eyes.xlsx --formula srkt --constants A=119.1
      iolopt optimise eyes.xlsx --group-by surgeon --objective mae
      iolopt optimise eyes.csv --keratometer-index 1.3375 --json
    """
    from iolopt.analyses.optimise import optimise

    current = constants_by_formula(constants, job.options["formulas"])
    job.show(optimise(job.data, job.config, current=current, **job.options))
