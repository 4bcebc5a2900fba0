"""From the user's data to eyes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

from iolopt.audience import option
from iolopt.errors import InputError, suggestion
from iolopt.eyes import MEASURES, Eyes
from iolopt.findings.data import ManyFaults, MostRowsUnsuitable, NothingMarksUnsuitableEyes, SomeAutomaticRefractions
from iolopt.intake.cells.dates import shared_orders
from iolopt.intake.cells.marks import MARKING
from iolopt.intake.columns.identify import check_named_columns, no_such_column
from iolopt.intake.files.paths import read_frame, read_paths
from iolopt.intake.ledger import MARKED, MISSING, Ledger
from iolopt.intake.records.assemble import assemble
from iolopt.intake.records.join import combine
from iolopt.intake.records.requests import account_for_requests, mark_requests_in_eyes
from iolopt.intake.records.store import LABEL, Records
from iolopt.intake.records.table import FileTable, read_table
from iolopt.intake.rules.sieve import apply_rules
from iolopt.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = Union[str, PathLike[str], Sequence[str | PathLike[str]], "pd.DataFrame", Eyes]

COLUMNS_FOR = {
    "r": ("r1", "r2", "r", "k1", "k2", "k"),
    "seq": ("seq", "sphere", "auto_seq", "auto_sphere"),
    "iol_power": ("iol_power", "iol_sphere", "iol_equivalent"),
}
HEADERS_FOR = {"r": "r1 and r2, k1 and k2, or k for a mean", "seq": "seq, or sphere and cylinder"}
HEADERS_LISTED = 30
NOTABLE_LOSS = 0.2


def read_eyes(
    data: Data, settings: Settings, needs: Sequence[str], ledger: Ledger | None = None, may_lack: Collection[str] = ()
) -> tuple[Eyes, Ledger]:
    """The eyes that have every measure in `needs` and break no rule, and the account of the rest.

    The rules about outcomes apply only where "seq" is needed. A `ledger` that is passed in keeps what was
    read before an error. `may_lack` holds the headers and sheets that the settings name and this data need not have.
    """
    ledger = ledger or Ledger()
    if isinstance(data, Eyes):
        eyes, records = data, _records_beside(data, settings, ledger)
    else:
        records = _read_records(data, settings, "seq" in needs, ledger, may_lack)
        eyes = assemble(records, settings, needs, ledger)
    for name in needs:
        if not np.isfinite(eyes.measure(name)).any() and not records.marked(MISSING).any():
            raise _no_values(name, ledger)
    eyes = apply_rules(eyes, records, settings, needs, ledger)
    if not len(eyes):
        raise no_usable_row(ledger)
    _note_assumptions(eyes, ledger)
    return eyes, ledger


def no_usable_row(ledger: Ledger) -> InputError:
    counts = {**ledger.causes, **({"pending": len(ledger.pending)} if ledger.pending else {})}
    cause = max(counts, key=counts.__getitem__)
    example = next(row for row in (*ledger.excluded, *ledger.pending) if row.cause == cause)
    remedy = f" If that column marks nothing of the kind, give {option('ignore', 'HEADER')}." if cause == MARKED else ""
    return InputError(
        f"No row can be used ({', '.join(f'{cause}: {count}' for cause, count in counts.items())}). "
        f"In row {example.row} of {example.file}, for example: {example.reason}.{remedy}"
    )


def _records_beside(eyes: Eyes, settings: Settings, ledger: Ledger) -> Records:
    for names, present in ((settings.group_by, eyes.labels), (settings.predictions, eyes.predictions)):
        for name in (name for name in names if name not in present):
            raise InputError(f"There is no column '{name}'. {suggestion(name, present)}")
    records = Records({"row": eyes.row})
    mark_requests_in_eyes(eyes, records, settings)
    account_for_requests(records, list(eyes.labels), settings, ledger)
    return records


def _read_records(data: Any, settings: Settings, outcomes: bool, ledger: Ledger, may_lack: Collection[str]) -> Records:
    if hasattr(data, "itertuples"):
        sheets = [read_frame(data, settings, ledger)]
    else:
        paths = [data] if isinstance(data, str | PathLike) else data
        sheets = read_paths([Path(path) for path in paths], settings, ledger, may_lack)
    check_named_columns(sheets, settings, may_lack)
    tables = [
        read_table(sheet, replace(settings, date_order=settings.date_order or order), outcomes, ledger)
        for sheet, order in zip(sheets, shared_orders(sheets), strict=True)
    ]
    naming_lenses = {table.source for table in tables if LABEL + "lens" in table.records}
    records = combine(tables, settings, outcomes, ledger)
    for name in settings.group_by:
        if LABEL + name not in records:
            raise no_such_column(name, sheets)
    account_for_requests(records, [column.header for column in ledger.columns], settings, ledger)
    if "lens" not in settings.columns and "lens" not in settings.pool:
        # A biometer's table may name the lens that was planned, while the records name the real one.
        _check_no_lens_is_missed([table for table in tables if table.source not in naming_lenses])
    for doubt in records.doubts.values():
        ledger.note(doubt)
    return records


def _check_no_lens_is_missed(tables: Sequence[FileTable]) -> None:
    for header in dict.fromkeys(header for table in tables for header in table.lens_like):
        if len({model for table in tables for model in table.lens_like.get(header, ())}) > 1:
            raise InputError(
                f"The column '{header}' looks as if it names lens models, and each model needs its own constants. "
                f"Give {option('columns', {'lens': header})} if it does, or {option('columns', {'lens': 'none'})} "
                "if all eyes have one model."
            )


def _no_values(name: str, ledger: Ledger) -> InputError:
    label, names = MEASURES[name].label, COLUMNS_FOR.get(name, (name,))
    read = dict.fromkeys(f"'{column.header}'" for column in ledger.columns if column.name in names)
    wanted = HEADERS_FOR.get(name, name)
    if read and not (
        name == "r" and len(read) == 1 and any(column.read_as in ("r1", "r2", "k1", "k2") for column in ledger.columns)
    ):
        return InputError(
            f"No {label} values were found in {' and '.join(read)}. The cells are empty or hold no numbers, or "
            "they are formulas that were never calculated: then open the workbook in a spreadsheet and save it."
        )
    unused = list(dict.fromkeys(f"'{column.header}'" for column in ledger.columns if not column.read_as))
    return InputError(
        f"No {label} values were found. Head the column {wanted}, "
        f"or name it as in {option('columns', {names[0]: 'HEADER'})}."
        + (f" These columns were not used: {', '.join(unused[:HEADERS_LISTED])}." if unused else "")
    )


def _note_assumptions(eyes: Eyes, ledger: Ledger) -> None:
    if ledger.columns and not any(column.name in MARKING for column in ledger.columns):
        ledger.note(NothingMarksUnsuitableEyes())
    if ledger.faulty_share > NOTABLE_LOSS:
        ledger.note(ManyFaults(share=ledger.faulty_share))
    if ledger.causes[MARKED] > ledger.rows / 2:
        ledger.note(MostRowsUnsuitable())
    if automatic := int(np.count_nonzero(eyes.automatic_refraction)):
        ledger.note(SomeAutomaticRefractions(automatic=automatic, eyes=len(eyes)))
