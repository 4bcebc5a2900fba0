"""results.xlsx: the answer on the first sheet, and each named table on its own."""

import io
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from iolopt.jobs.report import Report
from iolopt.report.document import Block, Document, Paragraph, Table, printable
from iolopt.report.provenance import DISCLAIMER, provenance_table

# A larger table takes many seconds to write and to open.
MOST_CELLS = 100_000
WIDEST_COLUMN = 60
SUMMARY_COLUMNS = 10
LINE_HEIGHT = 15
STYLES: dict[str, dict[str, Any]] = {
    "bold": {"bold": True},
    "title": {"bold": True, "font_size": 14},
    "wrapped": {"text_wrap": True, "valign": "top"},
    "right": {"align": "right"},
    "indented": {"align": "left", "indent": 1},  # keeps text off the number to its left
}

Style = Callable[..., Any]


def write_workbook(report: Report, document: Document, path: Path) -> None:
    fitting = [table for table in document.named_tables() if len(table) and not _too_large(table)]
    blocks = [_pointer(block) if isinstance(block, Table) and _too_large(block) else block for block in document.answer]
    blocks += [_pointer(table) for table in document.named_tables() if _too_large(table)]
    content = io.BytesIO()
    # In memory, so that a killed run leaves no eyes among the system's temporary files.
    with Workbook(content, {"in_memory": True}) as workbook:

        @cache
        def style(*names: str, number: str = "General") -> Any:
            return workbook.add_format({"num_format": number} | dict(ChainMap(*(STYLES[name] for name in names))))

        _write_summary(workbook.add_worksheet("Summary"), style, document.title, [*blocks, Paragraph(DISCLAIMER)])
        for table in (*fitting, replace(provenance_table(report), name="run")):
            sheet = workbook.add_worksheet(str(table.name).replace("_", " ").capitalize()[:31])
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), len(table.columns) - 1)
            _set_widths(sheet, _widths([table]))
            _write_table(sheet, style, 0, table)
    path.write_bytes(content.getbuffer())


def _too_large(table: Table) -> bool:
    return len(table) * len(table.columns) > MOST_CELLS


def _pointer(table: Table) -> Paragraph:
    return Paragraph(f'"{table.title}" has {len(table):,} rows, too many for this workbook. The CSV files have them.')


def _write_summary(sheet: Any, style: Style, title: str, blocks: Sequence[Block]) -> None:
    blocks = [block.for_reading() if isinstance(block, Table) else block for block in blocks]
    widths = _widths(block for block in blocks if isinstance(block, Table))
    widths += [10] * (SUMMARY_COLUMNS - len(widths))
    _set_widths(sheet, widths)
    sheet.hide_gridlines(2)
    sheet.write_string(0, 0, printable(title), style("title"))

    def paragraph(row: int, text: str, *styles: str) -> int:
        sheet.merge_range(row, 0, row, len(widths) - 1, "", style("wrapped", *styles))
        sheet.write_string(row, 0, printable(text), style("wrapped", *styles))
        sheet.set_row(row, LINE_HEIGHT * ceil(1.1 * len(text) / sum(widths)))
        return row + 1

    row = 2
    for block in blocks:
        if isinstance(block, Paragraph):
            row = paragraph(row, block.text, *["bold"] * (block.headline or block.attention))
        elif len(block):
            sheet.write_string(row + 1, 0, printable(block.title), style("bold"))
            _write_table(sheet, style, row + 2, block)
            row += len(block) + 3
            row = (paragraph(row, block.note) if block.note else row) + 1


def _write_table(sheet: Any, style: Style, top: int, table: Table) -> None:
    """Text is written as text, whatever it starts with."""
    for place, column in enumerate(table.columns):
        heading = style("bold", "right" if column.style else "indented")
        sheet.write_string(top, place, " ".join(column.heading), heading)
        text, number = style("indented"), style(number=_number_format(column.style))
        for row, value in enumerate(column.cells(), top + 1):
            if isinstance(value, int | float):
                sheet.write_number(row, place, value, number)
            elif value not in (None, ""):
                sheet.write_string(row, place, printable(str(value)), text)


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
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for place, width in enumerate(widths):
        sheet.set_column(place, place, width)
