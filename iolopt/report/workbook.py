"""results.xlsx: the answer on the first sheet, and each named table on its own."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from iolopt.jobs.report import Report
from iolopt.report.document import Block, Document, Paragraph, Table, printable
from iolopt.report.provenance import DISCLAIMER, provenance_table

# A larger table takes many seconds to write and to open.
MOST_CELLS = 100_000
WIDEST_COLUMN = 60
SUMMARY_COLUMNS = 10
LINE_HEIGHT = 15
BOLD, TITLE = Font("Calibri", size=11, bold=True), Font("Calibri", size=14, bold=True)
WRAPPED, RIGHT = Alignment(wrap_text=True, vertical="top"), Alignment(horizontal="right")
INDENTED = Alignment(horizontal="left", indent=1)  # keeps text off the number to its left


def write_workbook(report: Report, document: Document, path: Path) -> None:
    workbook = Workbook(write_only=True)
    fitting = [table for table in document.named_tables() if len(table) and not _too_large(table)]
    blocks = [_pointer(block) if isinstance(block, Table) and _too_large(block) else block for block in document.answer]
    blocks += [_pointer(table) for table in document.named_tables() if _too_large(table)]
    _write_summary(workbook.create_sheet("Summary"), document.title, [*blocks, Paragraph(DISCLAIMER)])
    for table in (*fitting, replace(provenance_table(report), name="run")):
        sheet = workbook.create_sheet(str(table.name).replace("_", " ").capitalize()[:31])
        sheet.freeze_panes = "A2"
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.columns))}{len(table) + 1}"
        _set_widths(sheet, _widths([table]))
        for row in _rows(sheet, table):
            sheet.append(row)
    workbook.save(path)


def _too_large(table: Table) -> bool:
    return len(table) * len(table.columns) > MOST_CELLS


def _pointer(table: Table) -> Paragraph:
    return Paragraph(f'"{table.title}" has {len(table):,} rows, too many for this workbook. The CSV files have them.')


def _write_summary(sheet: Any, title: str, blocks: Sequence[Block]) -> None:
    blocks = [block.for_reading() if isinstance(block, Table) else block for block in blocks]
    widths = _widths(block for block in blocks if isinstance(block, Table))
    widths += [10] * (SUMMARY_COLUMNS - len(widths))
    _set_widths(sheet, widths)
    sheet.sheet_view.showGridLines = False
    rows = [[_text(sheet, title, TITLE)], []]

    def add_paragraph(text: str, font: Font | None = None) -> None:
        rows.append([_text(sheet, text, font, WRAPPED)])
        sheet.merged_cells.add(f"A{len(rows)}:{get_column_letter(len(widths))}{len(rows)}")
        sheet.row_dimensions[len(rows)].height = LINE_HEIGHT * ceil(1.1 * len(text) / sum(widths))

    for block in blocks:
        if isinstance(block, Paragraph):
            add_paragraph(block.text, BOLD if block.headline or block.attention else None)
        elif len(block):
            rows += [[], [_text(sheet, block.title, BOLD)], *_rows(sheet, block)]
            if block.note:
                add_paragraph(block.note)
            rows.append([])
    for row in rows:
        sheet.append(row)


def _rows(sheet: Any, table: Table) -> Iterable[list[Any]]:
    yield [
        _text(sheet, " ".join(column.heading), BOLD, RIGHT if column.style else INDENTED) for column in table.columns
    ]
    formats = [_number_format(column.style) for column in table.columns]
    for values in zip(*(column.cells() for column in table.columns), strict=True):
        yield [_cell(sheet, value, number_format) for value, number_format in zip(values, formats, strict=True)]


def _cell(sheet: Any, value: Any, number_format: str) -> Any:
    if value is None:
        return None
    if isinstance(value, str):
        return _text(sheet, value, None, INDENTED)
    cell = WriteOnlyCell(sheet, value)
    cell.number_format = number_format
    return cell


def _text(sheet: Any, text: str, font: Font | None = None, alignment: Alignment | None = None) -> Any:
    cell = WriteOnlyCell(sheet, printable(text))
    cell.data_type = "s"  # openpyxl would store text that starts with = as a formula
    if font:
        cell.font = font
    if alignment:
        cell.alignment = alignment
    return cell


def _number_format(style: str | None) -> str:
    """Excel's form of a Python format such as "+.2f" or ".0%"."""
    parts = re.fullmatch(r"(\+?)\.(\d)([f%])", style or "")
    if not parts:
        return "General"
    sign, decimals, kind = parts.groups()
    digits = f"0.{'0' * int(decimals)}".rstrip(".") + kind.strip("f")
    return f"+{digits};-{digits};{digits}" if sign else digits


def _widths(tables: Iterable[Table]) -> list[int]:
    widths: dict[int, int] = {}
    for table in tables:
        for index, column in enumerate(table.columns):
            longest = max(map(len, [column.label, *column.shown(200)]))
            widths[index] = max(widths.get(index, 0), min(longest + 3, WIDEST_COLUMN))
    return list(widths.values())


def _set_widths(sheet: Any, widths: Sequence[int]) -> None:
    """And let the sheet print one page wide."""
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    for number, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
