"""The options for reading a clinic's files and choosing the eyes, which every job has."""

from typing import Annotated

from typer import Option

from iolopt.cli.options import Overrides, pairs
from iolopt.errors import InputError


def reading(
    sheet: Annotated[list[str] | None, Option(metavar="NAME", help="A workbook's sheet to read. Repeatable.")] = None,
    subfolders: Annotated[str | None, Option(metavar="read|skip", help="What to do with a folder's folders.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="A text file's encoding, as in cp1251.")] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME=HEADER", help='Which column holds what, as in "seq=SE 6 weeks" or al.OD=AL1. Repeatable.'),
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="HEADER", help="A column not to read. Repeatable.")] = None,
    scale: Annotated[
        list[str] | None, Option(metavar="HEADER=FACTOR", help="Multiply a column, as in AL=0.01. Repeatable.")
    ] = None,
    sign: Annotated[
        list[str] | None,
        Option(metavar="HEADER=SIGN", help="For unsigned numbers: minus, plus or the signs' header. Repeatable."),
    ] = None,
    keratometer_index: Annotated[
        float | None, Option(metavar="N", help="The device's index behind K values, usually 1.3375 or 1.332.")
    ] = None,
    toric_power: Annotated[
        str | None, Option(metavar="sphere|equivalent", help="What the power beside a lens cylinder is.")
    ] = None,
    acuity_scale: Annotated[
        str | None, Option(metavar="decimal|logmar|letters", help="The scale of acuities that do not say.")
    ] = None,
    date_order: Annotated[str | None, Option(metavar="dmy|mdy", help="How to read 03/04/2025.")] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Leave out the rows with this value. Repeatable.")
    ] = None,
    unsuitable_words: Annotated[
        list[str] | None, Option(metavar="WORD", help="A word in remarks that leaves the eye out. Repeatable.")
    ] = None,
    harmless_words: Annotated[
        list[str] | None, Option(metavar="WORD", help="An entry that marks nothing, like 'none'. Repeatable.")
    ] = None,
    since: Annotated[
        str | None, Option(metavar="DATE", help="The first day of surgery to use: 2025-03-01, or '12 months'.")
    ] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="The last day of surgery to use.")] = None,
    keep_gross_errors: Annotated[
        bool, Option("--keep-gross-errors", help="Keep the eyes that no formula explains.")
    ] = False,
    confirm: Annotated[
        list[str] | None, Option(metavar="NAME", help="Go on with data that was stopped as suspect. Repeatable.")
    ] = None,
) -> Overrides:
    if not all(name.strip() and equals for name, equals, _ in (text.partition("=") for text in exclude or ())):
        # The text is not repeated, since it could be a patient number.
        raise InputError("Write each --exclude as COLUMN=VALUE, like surgeon=Smith.")
    return {
        "sheet": sheet or None,
        "subfolders": subfolders,
        "encoding": encoding,
        "columns": _by_name(column, "--column", "seq=HEADER"),
        "ignore": ignore or None,
        "scale": _by_header(scale, "--scale", "AL=0.01"),
        "sign": _by_header(sign, "--sign", "Cyl=minus"),
        "unsuitable_words": unsuitable_words or None,
        "harmless_words": harmless_words or None,
        "keratometer_index": keratometer_index,
        "toric_power": toric_power,
        "acuity_scale": acuity_scale,
        "date_order": date_order,
        "exclude": _by_name(exclude, "--exclude", "surgeon=Smith"),
        "since": since,
        "until": until,
        "keep_gross_errors": keep_gross_errors or None,
        "confirm": confirm or None,
    }


def _by_header(texts: list[str] | None, option: str, example: str) -> dict[str, str] | None:
    return dict(pairs(texts or [], option, example)) or None


def _by_name(texts: list[str] | None, option: str, example: str) -> dict[str, list[str]] | None:
    values: dict[str, list[str]] = {}
    for name, value in pairs(texts or [], option, example):
        values.setdefault(name, []).append(value)
    return values or None
