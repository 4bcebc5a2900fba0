"""The rows that the user leaves out with --exclude."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from iolopt.arrays import Bools, factorise
from iolopt.audience import option
from iolopt.errors import InputError, suggestion
from iolopt.eyes import Eyes
from iolopt.findings.data import NothingExcluded
from iolopt.intake.cells.labels import aliases_of, patient_id, side_of
from iolopt.intake.cells.numbers import lens_and_power, number
from iolopt.intake.columns.identify import HeadedSheet, column_named
from iolopt.intake.files.sheets import Cells
from iolopt.intake.ledger import BY_REQUEST, Ledger
from iolopt.intake.records.store import Records
from iolopt.intake.words import text
from iolopt.names import listed_name, name_key
from iolopt.settings import Settings

# Any other column's value could identify a patient, and is never shown.
SHOWN = ("lens", "biometer", "surgeon", "eye", "sex", "row")


def mark_requests(table: HeadedSheet, records: Records, settings: Settings) -> None:
    for name in settings.exclude:
        if column := column_named(name, table):
            _mark(records, name, column.header.name or "", column.cells, settings)
        elif name.casefold() == "row":
            _mark(records, name, "row", _cells(table.sheet.rows.tolist()), settings)


def mark_requests_in_eyes(eyes: Eyes, records: Records, settings: Settings) -> None:
    columns = {**eyes.labels, "eye": eyes.side, "row": eyes.row, "patient": eyes.patient}
    for name in settings.exclude:
        if name in columns:
            _mark(records, name, name, _cells(columns[name].tolist()), settings)


def account_for_requests(records: Records, headers: Sequence[str], settings: Settings, ledger: Ledger) -> None:
    for name, values in settings.exclude.items():
        if name not in records.meanings:
            raise InputError(f"{option('exclude')} names a column that is not there. {suggestion(name, headers)}")
        for position in range(len(values)):
            if (name, position) not in records.requests_met:
                value = values[position] if records.meanings[name] in SHOWN else None
                ledger.note(NothingExcluded(column=name, position=position + 1, value=value))


def _cells(values: list[Any]) -> Cells:
    codes, distinct = factorise(values)
    return Cells("", distinct, codes)


def _mark(records: Records, name: str, meaning: str, cells: Cells, settings: Settings) -> None:
    records.meanings[name] = meaning
    key: Callable[[Any], Any] = (
        patient_id if meaning == "patient" else partial(_key, meaning=meaning, settings=settings)
    )
    keys, distinct = factorise(map(key, cells.values))
    code_of = {value: code for code, value in enumerate(distinct)}
    for position, value in enumerate(settings.exclude[name]):
        matching: Bools = keys == code_of.get(key(value), -1)
        if meaning == "lens":
            matching |= np.array([_same_lens(cell, value) for cell in cells.values])
        if matching.any():
            records.requests_met.add((name, position))
            request = f"{name}={value}" if meaning in SHOWN else name
            records.mark(BY_REQUEST, matching[cells.codes], f"excluded on request ({request})")


def _key(cell: Any, meaning: str, settings: Settings) -> Any:
    if meaning == "eye" and side_of(cell):
        return side_of(cell)
    if meaning in ("lens", "biometer"):
        model = (lens_and_power(cell)[0] if meaning == "lens" else "") or text(cell)
        return name_key(listed_name(model, aliases_of(meaning, settings)) or text(cell))
    shown = text(cell)
    padded = shown[:1] == "0" and shown[1:2].isdigit()
    return number(cell) if not padded and np.isfinite(number(cell)) else name_key(shown)


def _same_lens(cell: Any, value: str) -> bool:
    """Also by a pattern, and where the cell holds the power too."""
    return any(listed_name(model, {value: ()}) for model in (text(cell), lens_and_power(cell)[0]) if model)
