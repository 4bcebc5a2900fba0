"""From the user's data to eyes."""

import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

from iolopt.arrays import Floats, Objects, factorise
from iolopt.errors import InputError, suggestion
from iolopt.eyes import MEASURES, Eyes
from iolopt.intake.ledger import Ledger
from iolopt.intake.sheets import Cells, Sheet, read_file, read_frame
from iolopt.names import name_key
from iolopt.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = Union[str, PathLike[str], Sequence[str | PathLike[str]], "pd.DataFrame", Eyes]

NUMERIC = (*MEASURES, "r1", "r2", "k1", "k2", "rp1", "rp2", "sphere", "cylinder", "constant_used")
COLUMNS_FOR = {"r": "r1 and r2, or k1 and k2", "seq": "seq, or sphere and cylinder"}


def read_eyes(data: Data, settings: Settings, needs: Sequence[str]) -> tuple[Eyes, Ledger]:
    """The eyes that have every measure in `needs` and no impossible value, and the account of the rest."""
    if isinstance(data, Eyes):
        eyes, ledger = data, Ledger()
    else:
        sheet, ledger = _read_sheet(data, settings)
        eyes = _eyes(sheet, settings)
    ledger.rows = len(eyes)
    for name in needs:
        if not eyes.has([name]).any():
            raise InputError(
                f"No {MEASURES[name].label} values were found. Head the column {COLUMNS_FOR.get(name, name)}."
            )
        eyes = ledger.without(
            eyes, ~eyes.has([name]), "missing value", f"{MEASURES[name].label} is missing or not a number"
        )
    for name, measure in MEASURES.items():
        values = eyes.measure(name)
        impossible = (values < measure.low) | (values > measure.high)
        for position in np.flatnonzero(impossible).tolist():
            limits = f"{measure.low:g} to {measure.high:g} {measure.unit}"
            ledger.exclude(
                eyes, position, "impossible value", f"{measure.label} {values[position]:g} is outside {limits}"
            )
        eyes = eyes.take(~impossible)
    if not len(eyes):
        first = ledger.excluded[0]
        raise InputError(f"No row can be used. In row {first.row}, for example, {first.reason}.")
    return eyes, ledger


def _read_sheet(data: Any, settings: Settings) -> tuple[Sheet, Ledger]:
    if hasattr(data, "itertuples"):
        return read_frame(data), Ledger()
    paths = [data] if isinstance(data, str | PathLike) else data
    if len(paths) != 1:
        raise InputError("Give one file.")
    sheet, file = read_file(Path(paths[0]), settings.sheet)
    return sheet, Ledger(files=[file])


def _eyes(sheet: Sheet, settings: Settings) -> Eyes:
    columns = {cells.header.casefold(): cells for cells in sheet.columns}
    count = len(sheet.rows)
    numbers = {name: _numbers(columns[name]) if name in columns else np.full(count, np.nan) for name in NUMERIC}
    for radius, power in (("r1", "k1"), ("r2", "k2")):
        if radius not in columns and power in columns:
            if settings.keratometer_index is None:
                raise InputError(
                    "K values need the keratometer index of the device that measured them; the wrong one costs "
                    "0.5 D. Give --keratometer-index. The usual values are 1.3375 and 1.332."
                )
            numbers[radius] = 1000 * (settings.keratometer_index - 1) / np.where(numbers[power], numbers[power], np.nan)
    if "seq" not in columns and "cylinder" in columns:
        numbers["seq"] = numbers["sphere"] + np.nan_to_num(numbers["cylinder"]) / 2
    numbers["r_back"] = (numbers["rp1"] + numbers["rp2"]) / 2
    for name in ("r", "k1", "k2", "rp1", "rp2", "sphere", "cylinder"):
        del numbers[name]
    for header in (*settings.group_by, *settings.predictions):
        if header.casefold() not in columns:
            raise InputError(f"There is no column '{header}'. {suggestion(header, columns)}")
    labelled = [name for name in ("lens", "biometer", "surgeon") if name in columns] + list(settings.group_by)
    extra: dict[str, Any] = {}
    if "patient" in columns:
        extra["patient"] = factorise(name or row for row, name in enumerate(_texts(columns["patient"])))[0]
    if "eye" in columns:
        sides = _texts(columns["eye"])
        extra["side"] = np.where((sides == "OD") | (sides == "OS"), sides, np.full(count, None))
    eyes = Eyes.of(
        count,
        source=np.full(count, sheet.source),
        row=sheet.rows,
        labels={name: _labels(name, columns[name.casefold()], settings) for name in labelled},
        predictions={header: _numbers(columns[header.casefold()]) for header in settings.predictions},
        **numbers,
        **extra,
    )
    filled = [np.array([value != "" for value in cells.values])[cells.codes] for cells in sheet.columns]
    return eyes.take(np.any(filled, axis=0))


def _numbers(cells: Cells) -> Floats:
    return np.array([_number(value) for value in cells.values])[cells.codes]


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _texts(cells: Cells) -> Objects:
    return np.array([str(value).strip() for value in cells.values], dtype=object)[cells.codes]


def _labels(name: str, cells: Cells, settings: Settings) -> Objects:
    lenses = settings.lenses if name == "lens" else {}
    spelling = {name_key(alias): lens for lens, own in lenses.items() for alias in (lens, *own.aliases)}
    return np.array([spelling.setdefault(name_key(text), text) for text in _texts(cells)], dtype=object)
