import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    file: Annotated[Path, Argument(help="A new .xlsx or .csv file.")] = Path("sample.xlsx"),
    eyes: Annotated[int, Option(help="How many eyes.")] = 888,
    seed: Annotated[int, Option(help="The same seed gives the same eyes.")] = 0,
    quiet: Annotated[bool, Option("--quiet", help="Print nothing.")] = False,
) -> None:
    """Write a synthetic cohort to try the other commands on.

    \b
    Examples:
      iolopt sample
      iolopt sample big.csv --eyes 10000 --seed 7
    """
    from iolopt.jobs.sample import sample

    sample(file, eyes, seed)
    if not quiet:
        print(f"Wrote {eyes} synthetic eyes. Next: iolopt optimise {file}", file=sys.stderr)
