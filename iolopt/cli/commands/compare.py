from typing import Annotated

from typer import Option

from iolopt.cli.constants import constants_by_formula
from iolopt.cli.job import Invocation, job_command
from iolopt.cli.options import Overrides, chance, clustering, fitting, formulas, grouping, outside_predictions, pairs


def comparing(
    only_predictions: Annotated[
        bool, Option("--only-predictions", help="Compare the --prediction columns alone.")
    ] = False,
    rank_by: Annotated[
        str | None, Option(metavar="METRIC", help="rms (default), sd, mae, medae, or a share such as within_0.5.")
    ] = None,
    zeroing: Annotated[
        str | None,
        Option(metavar="HOW", help="For --prediction columns: lens-shift (default, with biometry) or subtraction."),
    ] = None,
    one_eye_per_patient: Annotated[
        bool, Option("--one-eye-per-patient", help="Use one eye of each patient, drawn with the seed.")
    ] = False,
    edges: Annotated[
        list[str] | None,
        Option(metavar="NAME=A,B", help="Subgroups of any measure. Repeatable. Default: al=22,26 k=42,46 acd=3,3.5."),
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="GAP", help="A margin of non-inferiority in the ranking's metric, such as 0.05.")
    ] = None,
    detect: Annotated[
        float | None, Option(metavar="GAP", help="Give the eyes needed to show this difference in that metric.")
    ] = None,
    solvers: Annotated[bool, Option("--solvers", help="Compare the three solvers too.")] = False,
    run_past_stop: Annotated[
        bool, Option("--run-past-stop", help="With --solvers: keep the swarm's history up to its last iteration.")
    ] = False,
) -> Overrides:
    named_edges = pairs(edges or [], "--edges", "al=22,26")
    return {
        "only_predictions": only_predictions or None,
        "rank_by": rank_by and rank_by.lower(),
        "zeroing": zeroing,
        "one_eye_per_patient": one_eye_per_patient or None,
        "edges": {name.lower(): values.replace(",", " ").split() for name, values in named_edges} or None,
        "margin": margin,
        "detect": detect,
        "solvers": solvers or run_past_stop or None,
        "pso": {"run_past_stop": True} if run_past_stop else None,
    }


@job_command(formulas, outside_predictions, comparing, grouping, fitting, chance, clustering)
def command(
    job: Invocation,
    constants: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE,...", help="Also give the errors with these constants, unfitted. Repeatable."),
    ] = None,
) -> None:
    """Find which formula predicts best, and in which eyes.

    \b
    Examples:
      iolopt compare eyes.xlsx
      iolopt compare eyes.xlsx --prediction Barrett --prediction Kane
      iolopt compare eyes.xlsx --one-eye-per-patient --edges al=22,24.5,26
      iolopt compare eyes.xlsx --constants A=119.1 --margin 0.05 --detect 0.03
      iolopt compare eyes.xlsx --solvers --formula castrop
    """
    from iolopt.jobs.compare import compare

    current = constants_by_formula(constants, job.options["formulas"])
    job.show(compare(job.data, job.config, current=current, **job.options))
