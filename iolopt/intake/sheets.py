"""A file as columns of raw cells."""

import csv
import hashlib
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from iolopt.arrays import Ints
from iolopt.errors import InputError, suggestion
from iolopt.eyes import Source
from iolopt.intake.ledger import InputFile

if TYPE_CHECKING:
    import pandas as pd

ROWS_AT_ONCE = 2000
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "gb18030", "cp932"]


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as its distinct values and a code for each row, so that each value is parsed once."""

    header: str
    values: list[Any]
    codes: Ints


@dataclass(frozen=True, eq=False)
class Sheet:
    source: Source
    columns: list[Cells]
    rows: Ints


def read_file(path: Path, sheet_name: str | None) -> tuple[Sheet, InputFile]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if path.suffix.lower() == ".xlsx":
        sheet = _read_workbook(path.name, content, sheet_name)
    else:
        sheet = _read_text(path.name, content)
    return sheet, InputFile(path.name, hashlib.sha256(content).hexdigest())


def read_frame(frame: "pd.DataFrame") -> Sheet:
    cells = frame.astype(object).where(frame.notna(), "")
    return _sheet(Source("DataFrame"), [list(frame.columns), *cells.itertuples(index=False, name=None)])


def _read_workbook(name: str, content: bytes, sheet_name: str | None) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet_name = sheet_name or workbook.sheet_names[0]
        if sheet_name not in workbook.sheet_names:
            raise InputError(f"{name} has no sheet '{sheet_name}'. {suggestion(sheet_name, workbook.sheet_names)}")
        rows = workbook.get_sheet_by_name(sheet_name).to_python(skip_empty_area=False)
    except CalamineError:
        raise InputError(f"{name} is not a readable workbook. Save it again as xlsx or CSV.") from None
    return _sheet(Source(name, sheet_name), rows)


def _read_text(name: str, content: bytes) -> Sheet:
    from charset_normalizer import from_bytes

    text = from_bytes(content, cp_isolation=ENCODINGS).best()
    if text is None:
        raise InputError(f"{name} is not readable text. Save it again as xlsx or as CSV in UTF-8.")
    try:
        return _sheet(Source(name), csv.reader(io.StringIO(str(text), newline="")))
    except csv.Error as error:
        raise InputError(f"{name} is not a readable CSV file ({error}). Save it again as xlsx or CSV.") from None


def _sheet(source: Source, rows: Iterable[Sequence[Any]]) -> Sheet:
    remaining = iter(rows)
    headers = [str(header).strip() for header in next(remaining, [])]
    code_of: list[dict[Any, int]] = [defaultdict(count().__next__) for _ in headers]
    codes: list[list[Ints]] = [[] for _ in headers]
    for chunk in _chunks(remaining):
        columns = zip_longest(headers, *chunk, fillvalue="")
        for lookup, parts, column in zip(code_of, codes, columns, strict=False):
            parts.append(np.fromiter(map(lookup.__getitem__, column[1:]), dtype=np.intp))
    if not headers or not codes[0]:
        raise InputError(
            f"{source.file} has no rows under a header. Put the column names in row 1 and one eye in each "
            "row below, or choose another sheet with --sheet."
        )
    cells = [Cells(*column) for column in zip(headers, map(list, code_of), map(np.concatenate, codes), strict=True)]
    return Sheet(source, cells, np.arange(len(cells[0].codes)) + 2)


def _chunks(rows: Iterator[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    while chunk := list(islice(rows, ROWS_AT_ONCE)):
        yield chunk
