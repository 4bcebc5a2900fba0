"""The account of the data, which ends every job's document."""

from dataclasses import replace

from iolopt.intake.ledger import Ledger
from iolopt.report.document import Block, Document, Paragraph, Table, columns_of

ROWS_IN_BRIEF = 8


def with_ledger(document: Document, ledger: Ledger) -> Document:
    return replace(
        document,
        answer=[*document.answer, *_brief(ledger)],
        evidence=[*document.evidence, _excluded_table(ledger)],
    )


def _brief(ledger: Ledger) -> list[Block]:
    whole = sum(exclusion.formulas is None for exclusion in ledger.excluded)
    counts = f"Rows read: {ledger.rows}. Left out: {whole}."
    if partly := len(ledger.excluded) - whole:
        counts += f" Left out of some formulas: {partly}."
    lines = [counts]
    for exclusion in ledger.excluded[:ROWS_IN_BRIEF]:
        formulas = f" (left out of {', '.join(exclusion.formulas)})" if exclusion.formulas else ""
        lines.append(f"{exclusion.file}, row {exclusion.row}: {exclusion.reason}{formulas}")
    if len(ledger.excluded) > ROWS_IN_BRIEF:
        lines.append(f"The other {len(ledger.excluded) - ROWS_IN_BRIEF} are in excluded.csv.")
    return [Paragraph(line) for line in (*lines, *ledger.notes)]


def _excluded_table(ledger: Ledger) -> Table:
    column = columns_of(ledger.excluded)
    return Table(
        "Rows left out",
        [
            column("file", "File", lambda row: row.file),
            column("sheet", "Sheet", lambda row: row.sheet),
            column("row", "Row", lambda row: row.row, "d"),
            column("side", "Side", lambda row: row.side),
            column("formulas", "Left out of", lambda row: " ".join(row.formulas or ["all"])),
            column("reason", "Reason", lambda row: row.reason),
        ],
        name="excluded",
    )
