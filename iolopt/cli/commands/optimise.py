from typing import Annotated

from typer import Option

from iolopt.cli.constants import ConstantsOption, MadeWithOption, constants_by_column, constants_by_formula
from iolopt.cli.job import Invocation, job_command
from iolopt.cli.options import (
    Overrides,
    UsesOption,
    chance,
    clustering,
    fitting,
    formulas,
    grouping,
    outside_predictions,
)


@job_command(formulas, grouping, fitting, outside_predictions, chance, clustering)
def command(
    job: Invocation,
    constants: ConstantsOption = None,
    made_with: MadeWithOption = None,
    uses: UsesOption = None,
    threshold: Annotated[
        float | None, Option(metavar="D", help="The smallest offset that is worth a change. Default: 0.125.")
    ] = None,
) -> None:
    """Find the best constants for each lens and formula, and whether to change.

    \b
    Examples:
      iolopt optimise eyes.xlsx
      iolopt optimise eyes.xlsx --formula srkt --constants A=119.1
      iolopt optimise eyes.xlsx --prediction Barrett --made-with Barrett:A=119.1
      iolopt optimise eyes.xlsx --group-by surgeon --objective mae
      iolopt optimise eyes.csv --keratometer-index 1.3375 --json
    """
    from iolopt.jobs.optimise import optimise

    current = constants_by_formula(constants, job.options["formulas"])
    advice = {"formula": uses, "threshold": threshold}
    clinic: Overrides = {"current": current, "made_with": constants_by_column(made_with), "advice": advice}
    job.show(optimise(job.data, job.config, **clinic, **job.options))
