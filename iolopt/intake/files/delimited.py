"""The table of a text file."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import islice

from charset_normalizer import from_bytes

from iolopt.audience import option
from iolopt.errors import InputError
from iolopt.eyes import Source
from iolopt.intake.files.limits import check_limit
from iolopt.intake.files.sheets import CLEAR_HEADER, ROWS_ABOVE_HEADER, Sheet, find_header, table_in

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "gb18030", "cp932"]
DELIMITERS = ",;\t|"
LONGEST_LINE = 100_000


def read_delimited(name: str, content: bytes, encoding: str | None, given: Collection[str]) -> tuple[Sheet | None, str]:
    """The table, if there is one, and the encoding that it was read in."""
    check_limit(name, "rows", content.count(b"\n") - ROWS_ABOVE_HEADER)
    # A table of numbers is not prose, so the library only says which encodings are possible. The headers choose.
    matches = () if encoding else from_bytes(content, cp_isolation=ENCODINGS, threshold=1)
    possible = [encoding] if encoding else [match.encoding for match in matches]
    if not possible:
        raise InputError(
            f"{name} is neither a workbook nor text in a usual encoding. Give {option('encoding')}, as in cp1251."
        )
    try:
        layouts = {own: _delimiter(name, _lines(content, own), given) for own in possible}
        encoding = max(layouts, key=lambda own: (own == "utf_8" and layouts[own][0] > 0, layouts[own][0]))
        delimiter = layouts[encoding][1]
        reader = csv.reader(_lines(content, encoding), delimiter=delimiter, skipinitialspace=True, strict=True)
        table = table_in(Source(name), reader, given)
    except LookupError:
        raise InputError(f"There is no encoding '{possible[0]}'. Examples are utf-8, cp1250 and cp1251.") from None
    except UnicodeError:
        raise InputError(
            f"{name} is not text in the encoding {possible[0]}. Give another {option('encoding')}."
        ) from None
    except csv.Error:
        raise InputError(
            f"{name} has a quotation mark that is not closed, in line {reader.line_num} or above it, or is cut "
            "short. Correct that cell, or export the file again."
        ) from None
    if table:
        _check_ending(name, content, delimiter, table)
    return table, encoding


def _lines(content: bytes, encoding: str) -> Iterator[str]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    if lines.read(1) != "\ufeff":
        lines.seek(0)
    return lines


def _delimiter(name: str, lines: Iterator[str], given: Collection[str]) -> tuple[int, str]:
    """The most column names that any brings out, and which. Titles and decimal commas cannot mislead that."""
    top, scores = list(islice(lines, ROWS_ABOVE_HEADER)), {}
    for delimiter in DELIMITERS:
        rows = [line[:LONGEST_LINE].split(delimiter) for line in top]
        check_limit(name, "columns", max(map(len, rows), default=0))
        scores[delimiter] = find_header(rows, given)[0]
        if scores[delimiter] >= CLEAR_HEADER:
            break
    return max(scores.values()), max(scores, key=scores.__getitem__)


def _check_ending(name: str, content: bytes, delimiter: str, table: Sheet) -> None:
    """A copy that stopped within a row has lost the rows after it too."""
    *whole, last = [line.count(delimiter.encode()) for line in content[-LONGEST_LINE:].split(b"\n")[-20:]]
    ends_in_a_row = last > 0 and not content.rstrip(b"\x00").endswith(b"\r")
    if ends_in_a_row and len(whole) > 2 and last < len(table.columns) - 1 <= min(whole[1:]):
        raise InputError(
            f"{name} seems cut short: it ends in the middle of row {table.rows[-1]}. If it was still being "
            "written, try again. Otherwise export it again, or complete or delete that row."
        )
