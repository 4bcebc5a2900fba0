"""From paths, folders or a DataFrame to the tables that hold eyes."""

import hashlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from iolopt.audience import option
from iolopt.errors import InputError, suggestion
from iolopt.eyes import Source
from iolopt.findings.data import EncodingChosen, FileIsOpen, FilePassedOver, OneSheetRead
from iolopt.findings.questions import WhichSheets
from iolopt.intake.columns.headers import read_header
from iolopt.intake.columns.known import OUTCOME
from iolopt.intake.columns.shapes import holds_lengths, holds_sides
from iolopt.intake.files.folders import LOCK_PREFIXES, files_in
from iolopt.intake.files.limits import check_limit
from iolopt.intake.files.sheets import Cells, Sheet, distinct_headers, known_names
from iolopt.intake.files.stray_rows import without_stray_rows
from iolopt.intake.interview import Unanswered
from iolopt.intake.ledger import InputFile, Ledger
from iolopt.intake.words import text, word_key
from iolopt.names import name_key
from iolopt.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
BLANK_BYTES = b" \t\r\n\x00\xef\xbb\xbf\xff\xfe"  # with those of a byte order mark
OUR_OWN_TABLES = ["file", "sheet", "row"]


def _header_advice() -> str:
    return (
        "Put one row of headers above the eyes, such as al, k1, k2, iol_power and seq, or name yours with "
        f"{option('columns', {'NAME': 'HEADER'})}. For a text file, check {option('encoding')} too."
    )


def read_paths(paths: Sequence[Path], settings: Settings, ledger: Ledger, may_lack: Collection[str]) -> list[Sheet]:
    files, given = files_in(paths, settings, ledger), given_headers(settings)
    tables: list[Sheet] = []
    titles: list[str] = []
    rows = 0
    for path, name in files.items():
        found, own_titles = _read_file(path, name, settings, ledger)
        titles += own_titles
        eyes = [table for table in (without_stray_rows(table, given, ledger) for table in found) if len(table.rows)]
        count, telling = len(eyes), [table for table in eyes if _holds_eyes(table, given)]
        eyes = telling or (eyes[:1] if path in paths else [])
        if eyes:
            chosen = _unambiguous(name, eyes, settings)
            if len(chosen) < count and len(chosen) == 1:
                ledger.note(OneSheetRead(file=name, sheet=chosen[0].source.sheet or ""))
            tables += chosen
            rows += sum(len(table.rows) for table in chosen)
            check_limit(f"With {name}, the data", "rows", rows)
            continue
        problem = f"{name} has no rows under its header." if found else f"No row of {name} names its columns."
        if len(files) == 1 or (path in paths and not found):
            remedy = f"Export it again, or choose another {option('sheet')}." if found else _header_advice()
            raise InputError(f"{problem} {remedy}")
        ledger.note(FilePassedOver(file=name))
    for title in settings.sheet:
        if titles and title not in may_lack and name_key(title) not in map(name_key, titles):
            raise InputError(f"There is no sheet '{title}'. {suggestion(title, titles)}")
    if not tables:
        raise InputError(f"None of the {len(files)} files holds a table of eyes. {_header_advice()}")
    return tables


def read_frame(frame: "pd.DataFrame", settings: Settings, ledger: Ledger) -> Sheet:
    labels = [" ".join(map(text, label)) if isinstance(label, tuple) else text(label) for label in frame.columns]
    series = [frame.iloc[:, position] for position in range(len(labels))]
    for level, name in enumerate(frame.index.names):
        if name is not None and text(name) not in labels:
            labels.append(text(name))
            series.append(frame.index.get_level_values(level).to_series())
    columns = []
    for header, values in zip(distinct_headers(labels), series, strict=True):
        if values.dtype in (object, bool):  # False would pass for 0
            values = values.map(lambda cell: str(cell) if isinstance(cell, bool | np.bool_) else cell)
        try:
            codes, distinct = values.factorize()
        except TypeError:  # lists in its cells
            codes, distinct = values.astype(str).factorize()
        columns.append(Cells(header, ["", *distinct.tolist()], codes + 1).take(np.arange(len(frame))))
    table = Sheet(Source("DataFrame"), columns, np.arange(len(frame)) + 2, np.zeros(len(frame), dtype=bool))
    table = without_stray_rows(table, given_headers(settings), ledger) if columns else table
    if not len(table.rows) or not columns:
        raise InputError("The DataFrame has no rows. Give one row for each eye.")
    return table


def given_headers(settings: Settings) -> Collection[str]:
    headers = [header for own in settings.columns.values() for header in own]
    return {word_key(header) for header in (*headers, *settings.predictions)} - {"none"}


def _read_file(path: Path, name: str, settings: Settings, ledger: Ledger) -> tuple[list[Sheet], list[str]]:
    """Its tables, and the names of its sheets. The content tells the format, since exports misname theirs."""
    content = _content(path, name, ledger)
    given, checksum = given_headers(settings), hashlib.sha256(content).hexdigest()
    if content.startswith(WORKBOOK_SIGNATURES):
        from iolopt.intake.files.workbooks import read_workbook

        ledger.files.append(InputFile(name, checksum))
        return read_workbook(name, content, settings.sheet, given)
    if content[:200].lstrip().lower().startswith((b"<html", b"<!doctype", b"<?xml", b"<table", b"%pdf")):
        raise InputError(f"{name} is a web page, XML or PDF. Open it in a spreadsheet, and save it as xlsx or CSV.")
    from iolopt.intake.files.delimited import read_delimited

    table, encoding = read_delimited(name, content, settings.encoding, given)
    ledger.files.append(InputFile(name, checksum, encoding))
    if not settings.encoding and not encoding.startswith(("utf", "ascii")):
        ledger.note(EncodingChosen(file=name, encoding=encoding))
    return [table] if table else [], []


def _content(path: Path, name: str, ledger: Ledger) -> bytes:
    if path.name.startswith(LOCK_PREFIXES):
        raise InputError(f"{name} is the lock file of a workbook that is open in Excel. Give the workbook itself.")
    try:
        check_limit(name, "bytes", path.stat().st_size)
        content = path.read_bytes()
    except PermissionError:
        raise InputError(
            f"Cannot read {path}: it is open in Excel or another program, or you may not read it. "
            "Close it there, or give a copy."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not content.lstrip(BLANK_BYTES):
        raise InputError(f"{name} is empty. If it was still being written, try again. Otherwise export it again.")
    if any(path.with_name(lock).exists() for lock in (f"~${path.name}", f".~lock.{path.name}#")):
        ledger.note(FileIsOpen(file=name))
    return content


def _unambiguous(name: str, tables: list[Sheet], settings: Settings) -> list[Sheet]:
    """Sheets that complete each other are joined. Sheets alike could be years, lenses or copies, so the user says."""
    titles = [table.source.sheet or "" for table in tables]
    if len(tables) == 1 or name_key(titles[0]) in map(name_key, settings.sheet):
        return tables
    named = list(map(_names_in, tables))
    whole = [table for table, names in zip(tables, named, strict=True) if "al" in names and names & set(OUTCOME)]
    if len(whole) == 1 and sum("al" in names and "eye" in names for names in named) <= 1:
        return whole
    if not whole and sum("al" in names for names in named) == 1:
        return tables
    # Rows that two sheets share count once, and a sheet's name is tested like any unused column.
    alike = len({table.headers for table in tables}) == 1
    every, each = {"sheet": titles}, tuple({"sheet": [title]} for title in titles)
    raise Unanswered(
        [
            WhichSheets(
                file=name, sheets=titles, proposal=every if alike else None, choices=each if alike else (*each, every)
            )
        ]
    )


def _holds_eyes(table: Sheet, given: Collection[str]) -> bool:
    headers = [cells.header for cells in table.columns]
    return headers[:3] != OUR_OWN_TABLES and bool(known_names(headers, given) or _names_in(table) & {"al", "eye"})


def _names_in(table: Sheet) -> set[str | None]:
    """By the headers or, where no header is the axial length or the side, by the values."""
    names = {read_header(cells.header).name for cells in table.columns}
    unknown = [cells for cells in table.columns if not read_header(cells.header).known]
    return names | {
        name
        for name, holds in (("al", holds_lengths), ("eye", holds_sides))
        if name not in names and any(map(holds, unknown))
    }
