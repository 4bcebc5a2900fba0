"""The table of a text file."""

import csv
import io
import math
from collections.abc import Collection, Iterator
from itertools import islice

from charset_normalizer import from_bytes

from iolopt.audience import option
from iolopt.errors import InputError
from iolopt.eyes import Source
from iolopt.intake.cells.numbers import number
from iolopt.intake.files.limits import check_limit
from iolopt.intake.files.sheets import CLEAR_HEADER, ROWS_ABOVE_HEADER, Sheet, find_header, table_in

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "gb18030", "cp932", "cp1251"]
WESTERN = "cp1252"
DELIMITERS = ",;\t|"
LONGEST_LINE = 100_000


def read_delimited(name: str, content: bytes, encoding: str | None, given: Collection[str]) -> tuple[Sheet | None, str]:
    """The table, if there is one, and the encoding that it was read in."""
    check_limit(name, "rows", content.count(b"\n") - ROWS_ABOVE_HEADER)
    if not encoding:
        # A table has too little text for the library to rank by: it takes real minus signs, ± and ° for other scripts.
        matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=1)
        best = min(
            matches,
            key=lambda it: (it.encoding != "utf_8", it.chaos, WESTERN not in it.could_be_from_charset),
            default=None,
        )
        encoding = best.encoding if best else None
    if not encoding:
        raise InputError(
            f"{name} is neither a workbook nor text in a usual encoding. Give {option('encoding')}, as in cp1251."
        )
    try:
        delimiter = _delimiter(name, _lines(content, encoding), given)
        reader = csv.reader(_lines(content, encoding), delimiter=delimiter, skipinitialspace=True, strict=True)
        table = table_in(Source(name), reader, given)
    except LookupError:
        raise InputError(f"There is no encoding '{encoding}'. Examples are utf-8, cp1250 and cp1251.") from None
    except UnicodeError:
        raise InputError(f"{name} is not text in the encoding {encoding}. Give another {option('encoding')}.") from None
    except csv.Error:
        raise InputError(
            f"{name} has a quotation mark that is not closed, in line {reader.line_num} or above it, or is cut "
            "short. Correct that cell, or export the file again."
        ) from None
    if table:
        _check_ending(name, content, delimiter, table)
        if len(table.rows) and reader.line_num > table.rows[-1]:
            _check_no_row_is_quoted(name, delimiter, table)
    return table, encoding


def _lines(content: bytes, encoding: str) -> Iterator[str]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    if lines.read(1) != "\ufeff":
        lines.seek(0)
    return lines


def _delimiter(name: str, lines: Iterator[str], given: Collection[str]) -> str:
    """The one that brings out the best header. Titles and decimal commas cannot mislead that."""
    top, scores = [line[:LONGEST_LINE] for line in islice(lines, ROWS_ABOVE_HEADER)], {}
    for delimiter in DELIMITERS:
        rows = [next(csv.reader([line], delimiter=delimiter), []) for line in top]
        check_limit(name, "columns", max(map(len, rows), default=0))
        scores[delimiter] = find_header(rows, given)[0]
        if scores[delimiter] >= CLEAR_HEADER:
            break
    return max(scores, key=scores.__getitem__)


def _check_no_row_is_quoted(name: str, delimiter: str, table: Sheet) -> None:
    """Two lone quotation marks, as for ditto or inches, make one cell of all the rows between them."""
    for cells in table.columns:
        for code, cell in enumerate(cells.values):
            parts = cell.split(delimiter) if "\n" in cell or "\r" in cell else ()
            if len(parts) >= len(table.columns) and sum(math.isfinite(number(part)) for part in parts) > 1:
                raise InputError(
                    f"In row {table.rows[cells.codes == code][0]} of {name}, a quotation mark in '{cells.header}' "
                    "swallows the rows below it. Delete lone quotation marks, or save the table as a workbook."
                )


def _check_ending(name: str, content: bytes, delimiter: str, table: Sheet) -> None:
    """A copy that stopped within a row has lost the rows after it too."""
    *whole, last = [line.count(delimiter.encode()) for line in content[-LONGEST_LINE:].split(b"\n")[-20:]]
    ends_in_a_row = last > 0 and not content.rstrip(b"\x00").endswith(b"\r")
    if ends_in_a_row and len(whole) > 2 and last < len(table.columns) - 1 <= min(whole[1:]):
        raise InputError(
            f"{name} seems cut short: it ends in the middle of row {table.rows[-1]}. If it was still being "
            "written, try again. Otherwise export it again, or complete or delete that row."
        )
