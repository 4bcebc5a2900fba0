"""The account of the data, which ends every job's document."""

from collections.abc import Sequence
from dataclasses import replace
from heapq import nsmallest

from iolopt.findings import Note
from iolopt.intake.ledger import GROSS_ERROR, IMPOSSIBLE, MISSING, NO_FAULT, ColumnRead, Exclusion, Ledger
from iolopt.report.document import Column, Document, Paragraph, Section, Table, columns_of
from iolopt.wording import sentence

ROWS_IN_BRIEF = 8
MISTYPED = (GROSS_ERROR, IMPOSSIBLE)


def with_ledger(document: Document, ledger: Ledger) -> Document:
    """A front page has no room for more, and makes its own account."""
    tables = [causes_table(ledger), _rows_table("Rows left out", ledger.excluded, "excluded")]
    if ledger.pending:
        tables.append(_rows_table("Waiting for a refraction", ledger.pending, "pending"))
    if ledger.columns:
        tables.append(columns_table(ledger.columns, "columns"))
    lines = [counts(ledger), *row_lines(ledger, ledger.excluded, ROWS_IN_BRIEF), *readings(ledger)]
    brief = [*(Paragraph(line, minor=True) for line in lines), *warnings(ledger)]
    answer, details = (document.answer, brief) if document.front_page else ([*document.answer, *brief], [])
    section = Section("The data and the rows left out", [*details, *tables], prints_long_tables=False)
    return replace(document, answer=answer, sections=[*document.sections, section])


def causes_table(ledger: Ledger) -> Table:
    counts = {"used": ledger.used, "pending": len(ledger.pending), **ledger.causes, "all rows": ledger.rows}
    if not ledger.pending:
        del counts["pending"]
    columns = [Column("outcome", "Rows", list(counts)), Column("rows", "Count", list(counts.values()), "d")]
    return Table("What became of the rows", columns)


def columns_table(read: Sequence[ColumnRead], name: str | None = None) -> Table:
    column = columns_of(read)
    places = [column("file", "File", lambda row: row.file), column("sheet", "Sheet", lambda row: row.sheet)]
    return Table(
        "Columns as read",
        [
            *(place for place in places if name or len(set(place.values)) > 1),
            column("header", "Header", lambda row: row.header),
            column("read_as", "Read as", lambda row: row.read_as or "not used"),
            column("unit", "Unit", lambda row: row.unit or ""),
            column("note", "Note", lambda row: row.note),
        ],
        name=name,
    )


def counts(ledger: Ledger) -> str:
    causes = ledger.causes
    text = f"Rows read: {ledger.rows}. Left out: {causes.total()}"
    text += f" ({', '.join(f'{cause}: {count}' for cause, count in causes.items())})." if causes else "."
    if partly := len(ledger.excluded) - causes.total():
        text += f" Left out of some formulas: {partly}."
    return text + f" Waiting for a refraction: {len(ledger.pending)}." * bool(ledger.pending)


def row_lines(ledger: Ledger, rows: Sequence[Exclusion], most: int) -> list[str]:
    """What looks mistyped comes first, then other faults, then gaps, and last what is no fault."""

    def rank(row: Exclusion) -> tuple[bool, ...]:
        return row.cause in NO_FAULT, row.formulas is not None, row.cause == MISSING, row.cause not in MISTYPED

    several_sheets = len({(column.file, column.sheet) for column in ledger.columns}) > len(ledger.files)
    lines = [_line(row, several_sheets) for row in nsmallest(most, rows, rank)]
    return lines + [f"The other {len(rows) - most} are in the run's table of rows left out."] * (len(rows) > most)


def readings(ledger: Ledger) -> list[str]:
    """How the files were understood."""
    return [*_decisive_columns(ledger), *(sentence(it) for it in ledger.findings if isinstance(it, Note))]


def warnings(ledger: Ledger) -> list[Paragraph]:
    return [Paragraph(sentence(it), attention=True) for it in ledger.findings if not isinstance(it, Note)]


def _line(row: Exclusion, with_sheet: bool) -> str:
    sheet = f", sheet {row.sheet}" if with_sheet and row.sheet else ""
    formulas = f" (left out of {', '.join(row.formulas)})" if row.formulas else ""
    return f"{row.file}{sheet}, row {row.row}{f' ({row.side})' if row.side else ''}: {row.reason}{formulas}"


def _decisive_columns(ledger: Ledger) -> list[str]:
    """The choices that would do most harm if they were wrong, unless the headers are our own names."""
    decisive = ("seq", "sphere", "cylinder", "iol_power", "iol_sphere", "iol_equivalent", "lens")
    read = [column for column in ledger.columns if column.read_as in decisive and column.header != column.read_as]
    choices = dict.fromkeys(f"'{column.header}' as {column.read_as}" for column in read)
    return [f"Read {', '.join(choices)}."] if choices else []


def _rows_table(title: str, rows: Sequence[Exclusion], name: str) -> Table:
    column = columns_of(rows)
    return Table(
        title,
        [
            column("file", "File", lambda row: row.file),
            column("sheet", "Sheet", lambda row: row.sheet),
            column("row", "Row", lambda row: row.row, "d"),
            column("side", "Side", lambda row: row.side),
            column("formulas", "Left out of", lambda row: " ".join(row.formulas or ["all"])),
            column("cause", "Cause", lambda row: row.cause),
            column("reason", "Reason", lambda row: row.reason),
        ],
        name=name,
    )
