"""The options for reading a clinic's files, which every job has."""

from typing import Annotated

from typer import Option

from iolopt.cli.options import Overrides


def reading(
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet to read.")] = None,
    keratometer_index: Annotated[
        float | None, Option(metavar="N", help="The device's index behind K values, usually 1.3375 or 1.332.")
    ] = None,
) -> Overrides:
    return {"sheet": sheet, "keratometer_index": keratometer_index}
