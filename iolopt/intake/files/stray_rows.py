"""Rows of a table that are no eyes: empty ones, repeated headers, summaries and footnotes."""

from collections.abc import Collection, Sequence

import numpy as np

from iolopt.arrays import Bools
from iolopt.errors import InputError
from iolopt.findings.data import RowsPassedOver
from iolopt.intake.cells.numbers import number
from iolopt.intake.columns.headers import read_header, side_named
from iolopt.intake.columns.known import NUMERIC
from iolopt.intake.files.sheets import Cells, Sheet, known_names
from iolopt.intake.ledger import Ledger
from iolopt.intake.vocabulary import CLOSING_WORDS, SUMMARY_WORDS
from iolopt.intake.words import keys_of, plain, text, word_key

MOST_CLOSING_ROWS = 30
MOST_SUMMARIES = 5
LONGEST_LABEL = 12


def without_stray_rows(sheet: Sheet, given: Collection[str], ledger: Ledger) -> Sheet:
    filled = np.zeros(len(sheet.rows), dtype=bool)
    for cells in sorted(sheet.columns, key=lambda cells: len(cells.values)):
        if not filled.all():
            filled |= cells.filled()
    sheet = sheet.take(filled | sheet.overflowing)
    measures = [
        cells for cells in sheet.columns if read_header(cells.header).name in NUMERIC or word_key(cells.header) in given
    ]
    stray = _repeated_headers(sheet, measures) | _summaries(sheet)
    _mark_closing_rows(sheet, measures, stray)
    if stray.any():
        ledger.note(RowsPassedOver(source=str(sheet.source), rows=sheet.rows[stray].tolist()))
    return sheet.take(~stray)


def _row(sheet: Sheet, position: int) -> list[str]:
    return [text(cells.values[cells.codes[position]]) for cells in sheet.columns]


def _repeated_headers(sheet: Sheet, measures: Sequence[Cells]) -> Bools:
    """Exports that were pasted together have them. In another order, the rows below would be misread."""
    repeated = np.zeros(len(sheet.rows), dtype=bool)
    if not measures:
        return repeated
    header = measures[0].header
    named = measures[0].parsed(
        lambda cell: isinstance(cell, str) and cell[:1].isalpha() and (cell == header or read_header(cell).known), bool
    )
    for position in np.flatnonzero(named).tolist():
        row = _row(sheet, position)
        if (
            sum(cell == cells.header for cell, cells in zip(row, sheet.columns, strict=True)) <= 2
            and known_names(row, ()) <= 2
        ):
            continue
        for cell, cells in zip(row, sheet.columns, strict=True):
            if (
                word_key(cell) not in word_key(cells.header)
                and read_header(cell).name != read_header(cells.header).name
            ):
                raise InputError(
                    f"{sheet.source} has a second header in row {sheet.rows[position]}, with other columns. "
                    "Put each table in a file of its own."
                )
        repeated[position] = True
    return repeated


def _summaries(sheet: Sheet) -> Bools:
    """Subtotals between the eyes, by a word in the first column."""
    words = frozenset(keys_of(SUMMARY_WORDS))
    labelled = sheet.columns[0].parsed(lambda cell: isinstance(cell, str) and cell.strip(" :").lower() in words, bool)
    for position in np.flatnonzero(labelled).tolist():
        labelled[position] = not any(map(side_named, _row(sheet, position)))
    return labelled


def _mark_closing_rows(sheet: Sheet, measures: Sequence[Cells], stray: Bools) -> None:
    words = (*keys_of(SUMMARY_WORDS), *keys_of(CLOSING_WORDS))
    last = len(sheet.rows) - 1
    for position in range(last, max(last - MOST_CLOSING_ROWS, -1), -1):
        row = [(cell, cells) for cell, cells in zip(_row(sheet, position), sheet.columns, strict=True) if cell]
        if stray[position] or not row:
            continue
        if any(side_named(cell) for cell, _ in row):
            return
        worded = [(cell, cells) for cell, cells in row if any(map(str.isalpha, cell)) and not np.isfinite(number(cell))]
        if not worded:
            if len(row) < len(sheet.columns) and _holds_means(measures, position):
                stray[position:] = True
            continue
        label, cells = worded[0]
        rare = np.count_nonzero(cells.codes == cells.codes[position]) <= 2
        summary = rare and (word_key(label) in words or plain(label).partition(" ")[0] in keys_of(SUMMARY_WORDS))
        footnote = len(row) <= 2 and not any(cells is measure for _, cells in row[1:] for measure in measures)
        if summary or (footnote and (" " in label or len(label) > LONGEST_LABEL)):
            stray[position] = True
            continue
        # Under an unknown label the numbers tell, and the rows below the means are summaries too.
        for above in range(position, max(position - MOST_SUMMARIES, 0), -1):
            if _holds_means(measures, above):
                stray[above:] = True
        return


def _holds_means(measures: Sequence[Cells], position: int) -> bool:
    """An average without a label: each of its numbers is the mean of the column above, and several of those vary."""
    varying = 0
    for cells in measures:
        if np.isfinite(value := number(cells.values[cells.codes[position]])):
            above = cells.parsed(number)[:position]
            above = above[np.isfinite(above)]
            if len(above) <= 2 or abs(value - above.mean()) > 0.0051:
                return False
            varying += bool(np.ptp(above))
    return varying > 2
