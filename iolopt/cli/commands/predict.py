from pathlib import Path
from typing import Annotated

from typer import Option

from iolopt.cli.constants import ConstantsOption, constants_by_formula
from iolopt.cli.job import Invocation, job_command
from iolopt.cli.options import formulas
from iolopt.cli.system import expanded
from iolopt.errors import InputError


@job_command(formulas)
def command(
    job: Invocation,
    constants: ConstantsOption = None,
    fitted: Annotated[
        Path | None, Option("--from", metavar="FILE", help="The report.json of optimise, or the model.json of elp-ml.")
    ] = None,
    past: Annotated[
        list[Path] | None,
        Option(metavar="DATA", help="Earlier surgeries, in which to find each patient's first eye. Repeatable."),
    ] = None,
    level: Annotated[float | None, Option(help="The share of eyes that an interval holds. Default: 0.95.")] = None,
) -> None:
    """Predict refractions and lens powers for new eyes.

    Gives the refraction for the column iol_power, and the exact power and nearest lenses for the column target.

    \b
    Examples:
      iolopt predict new.xlsx --from results/latest/report.json
      iolopt predict new.xlsx --from results/latest/model.json --past eyes.xlsx
      iolopt predict new.xlsx --formula srkt --constants A=119.1
    """
    from iolopt.jobs.predict import predict

    if fitted and job.out and job.out.resolve() == fitted.resolve().parent:
        raise InputError(
            f"--out {job.out} holds the run that --from reads, and would replace it. Choose another folder."
        )
    current = constants_by_formula(constants, job.options["formulas"])
    job.show(
        predict(
            job.data,
            job.config,
            fitted=fitted,
            past=expanded(past or ()) or None,
            current=current,
            level=level,
            **job.options,
        )
    )
