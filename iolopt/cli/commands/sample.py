import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    file: Annotated[
        Path | None, Argument(help="A new .xlsx or .csv file, or a folder. Default: sample.xlsx, or clinic.")
    ] = None,
    eyes: Annotated[int | None, Option(help="How many eyes. Default: 888, or 1250.")] = None,
    clinic: Annotated[bool, Option("--clinic", help="A whole clinic's year, as two exports in a folder.")] = False,
    seed: Annotated[int, Option(help="The same seed gives the same eyes.")] = 0,
    quiet: Annotated[bool, Option("--quiet", help="Print nothing.")] = False,
) -> None:
    """Write a synthetic cohort to try the other commands on.

    \b
    Examples:
      iolopt sample
      iolopt sample big.csv --eyes 10000 --seed 7
      iolopt sample --clinic
    """
    from iolopt.jobs.sample import sample

    written = sample(file, eyes, seed, clinic)
    if not quiet:
        print(f"Wrote synthetic eyes. Next: iolopt {'init' if clinic else 'optimise'} {written}", file=sys.stderr)
