"""One table as records, with the account of its columns."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Bools, factorise
from iolopt.audience import option
from iolopt.errors import InputError
from iolopt.eyes import MEASURES, Source
from iolopt.findings.data import UnusablePredictions
from iolopt.intake import vocabulary
from iolopt.intake.cells import labels
from iolopt.intake.cells.acuity import read_acuity
from iolopt.intake.cells.dates import read_dates
from iolopt.intake.cells.marks import MARKING, read_marks
from iolopt.intake.cells.numbers import number, refraction
from iolopt.intake.columns.headers import DATES, NUMERIC, OUTCOME, POWER, TIME_UNITS
from iolopt.intake.columns.identify import FileColumn, column_named, find_column, identify, lens_models_in
from iolopt.intake.files.sheets import Cells, Sheet
from iolopt.intake.ledger import CONTRADICTORY, MARKED, SHIFTED, ColumnRead, Ledger
from iolopt.intake.records.measures import Measures
from iolopt.intake.records.requests import mark_requests
from iolopt.intake.records.store import LABEL, PREDICTION, SIDES, Records, stacked
from iolopt.intake.words import plain, text, word_key
from iolopt.settings import Settings
from iolopt.wording.columns import why_unused

FEWEST_IDS = 20
EYES_OF_ONE_PATIENT = 2
FEWEST_COPIED, COPIED_SHARE = 15, 0.95


class FileTable(NamedTuple):
    source: Source
    records: Records  # whose `patient` is a position in `ids`
    ids: list[str]
    lens_like: dict[str, set[str]]  # columns that were not read, with the lens models that they seem to name


def read_table(sheet: Sheet, settings: Settings, outcomes: bool, ledger: Ledger) -> FileTable:
    columns = identify(sheet, settings)
    if sheet.overflowing.mean() > 0.5:
        raise InputError(
            f"The columns of {sheet.source} are shifted: most rows have more cells than the header. Look for a "
            "missing header, or for commas within values. Export it with semicolons, or as a workbook."
        )
    shared = Records({"source": np.full(len(sheet.rows), sheet.source), "row": sheet.rows})
    shared.mark(SHIFTED, sheet.overflowing, "the row has more cells than the header, so its values may be shifted")
    ids = _read_patients(columns, shared)
    mark_requests(sheet, columns, shared, settings)
    _read_further(sheet, columns, shared, settings, ledger)

    sides = [
        side for side in SIDES if any(column.header.side == side for column in columns if column.header.name in NUMERIC)
    ]
    readers = [_read_side(columns, side, shared, settings, outcomes) for side in sides or [""]]
    _account(sheet.source, columns, readers, settings, ledger)
    records = _one_row_for_each_eye(columns, sides, readers) if sides else readers[0].records
    lens_like = {
        column.cells.header: models
        for column in columns
        if (models := lens_models_in(column)) and not _grouped_by(column, settings)
    }
    return FileTable(sheet.source, records, ids, lens_like)


def _read_patients(columns: Sequence[FileColumn], records: Records) -> list[str]:
    """By their ID or, where the table has none, by name and date of birth."""
    own = [column.cells for column in columns if column.header.name == "patient"][:1]
    if own:
        records["patient"] = own[0].codes
        return list(map(labels.patient_id, own[0].values))
    if not any(column.header.name == "name" for column in columns):
        return []
    parts = [column.cells.parsed(plain, object) for column in columns if column.header.name in vocabulary.IDENTIFYING]
    records["patient"], names = factorise(zip(*parts, strict=True))
    return [" ".join(name).strip() for name in names]


def _read_further(
    sheet: Sheet, columns: Sequence[FileColumn], records: Records, settings: Settings, ledger: Ledger
) -> None:
    """The columns that the user asked for."""
    for header in settings.predictions:
        if cells := find_column(sheet, header):
            values = cells.parsed(refraction)
            unusable = np.abs(values) > MEASURES["seq"].high
            records[PREDICTION + header] = np.where(unusable, np.nan, values)
            if unusable.any():
                rows = sheet.rows[unusable].tolist()
                ledger.note(UnusablePredictions(source=str(sheet.source), column=cells.header, rows=rows))
    for name in settings.group_by:
        if column := column_named(name, sheet, columns):
            if column.header.name in ("patient", *vocabulary.IDENTIFYING) or _identifies(column):
                raise InputError(f"{option('group_by', name)} would show who the patients are. Choose another column.")
            records[LABEL + name] = column.cells.parsed(text, object)
            records.meanings[name] = column.header.name or ""


def _grouped_by(column: FileColumn, settings: Settings) -> bool:
    return word_key(column.cells.header) in map(word_key, settings.group_by)


def _identifies(column: FileColumn) -> bool:
    """A column that was not recognised, and has another value for nearly every patient."""
    return not column.header.name and len(column.cells.values) > max(FEWEST_IDS, 0.45 * len(column.cells.codes))


def _read_side(
    columns: Sequence[FileColumn], side: str, shared: Records, settings: Settings, outcomes: bool
) -> Measures:
    own = [column for column in columns if column.header.name and (not side or column.header.side in (None, side))]
    named = {column.header.name or "": column for column in sorted(own, key=lambda column: bool(column.header.side))}
    if not outcomes:
        named = {name: column for name, column in named.items() if name not in (*OUTCOME, "acuity")}
    records = Records(dict(shared.columns)).informed_by([shared])
    reader = Measures(named, records, settings)
    reader.read()
    _read_descriptions(reader)
    _blank_identifying_labels(columns, records)
    for column in own:
        if column.header.name in MARKING or column.header.name == "biometer":
            reasons = read_marks(column.header.name, column.cells, column.header.condition)
            records.mark(MARKED, reasons != "", reasons[reasons != ""])
    for name, column in named.items():
        role = "seq" if name in OUTCOME else "iol_power" if name in POWER else LABEL + name if name == "lens" else name
        certainty = 2 if column.chosen else int(bool(column.header.qualifiers & {"after", "implanted"}))
        records.certainty[role] = max(certainty, records.certainty.get(role, 0))
    if "seq" in records:
        _check_not_copied(columns, records, settings)
    return reader


def _read_descriptions(reader: Measures) -> None:
    """What is not a measure of the eye: labels, dates, acuity and the kind of refraction."""
    records, settings = reader.records, reader.settings
    for name, column in reader.columns.items():
        cells = column.cells
        if name == "eye":
            records["eye"] = labels.read_sides(cells)
            if any(map(labels.unknown_side, cells.values)):
                records["eye_code"] = cells.parsed(labels.unknown_side, object)
        elif name == "sex":
            records["female"] = labels.read_female(cells)
        elif name in ("biometer", "surgeon"):
            records[LABEL + name] = labels.read_label(cells)
        elif name in DATES:
            records[name], doubt = read_dates(cells, settings.date_order)
            if doubt:
                records.doubts[name] = doubt
        elif name == "follow_up" and column.header.unit in TIME_UNITS:
            records[name] = reader.values(column, column.header.unit) * TIME_UNITS[column.header.unit]
        elif name == "refraction_method":
            automatic = cells.parsed(lambda cell: _is_automatic(plain(cell)), bool)
            records["automatic"] = automatic | records.get("automatic", bool)
        elif name == "acuity" and settings.minimum_acuity:
            scale = column.header.unit if column.header.unit in ("logmar", "decimal", "letters") else None
            records[name], reader.units[cells.header] = read_acuity(cells, scale or settings.acuity_scale)


def _blank_identifying_labels(columns: Sequence[FileColumn], records: Records) -> None:
    """A name or number that slipped into a lens's cell would become the title of a group."""
    identifying = [column.cells for column in columns if column.header.name in ("patient", "name")]
    for values in records.named(LABEL).values() if identifying else ():
        codes, _ = factorise(values.tolist())
        for row in np.flatnonzero(np.bincount(codes)[codes] <= EYES_OF_ONE_PATIENT).tolist():
            own = {word.lstrip("0") for cells in identifying for word in plain(cells.values[cells.codes[row]]).split()}
            if any(len(word) > 3 and word.lstrip("0") in own for word in plain(values[row]).split()):
                values[row] = ""


def _is_automatic(method: str) -> bool:
    return bool(re.search(vocabulary.AUTOMATIC, method)) and not re.search("subj|manifest", method)


def _check_not_copied(columns: Sequence[FileColumn], records: Records, settings: Settings) -> None:
    known = np.isfinite(records["seq"])
    for column in columns:
        if column.header.aside in ("planned", "before", "prediction") and "prediction" not in settings.confirm:
            other = column.cells.parsed(refraction)
            both = known & np.isfinite(other)
            varied = len(set(other[both][:1000].tolist())) > 2
            if varied and both.sum() >= FEWEST_COPIED and (records["seq"] == other)[both].mean() >= COPIED_SHARE:
                raise InputError(
                    f"The refraction after surgery is a copy of '{column.cells.header}', so it is a prediction or the "
                    "refraction before surgery, and no measured outcome. Name the right column with "
                    f"{option('columns', {'seq': 'HEADER'})}. "
                    f"If the file is right, give {option('confirm', 'prediction')}."
                )


def _one_row_for_each_eye(columns: Sequence[FileColumn], sides: Sequence[str], readers: Sequence[Measures]) -> Records:
    """Split rows that hold both eyes. A lens or an outcome without a side belongs to the eye that is named."""
    present = [
        _has_values(
            [column.cells for column in columns if column.header.side == side and column.header.name in NUMERIC]
        )
        for side in sides
    ]
    shared = any(column.header.name in (*POWER, *OUTCOME) and not column.header.side for column in columns)
    parts = []
    for side, reader, filled in zip(sides, readers, present, strict=True):
        records, code = reader.records, SIDES.index(side)
        keep = filled | (~np.any(present, axis=0) & (side == sides[0]))
        named = records.get("eye", np.intp)
        if shared:
            keep = np.where(named < 0, keep, (named == code) | (len(sides) == 1))
            unsure = np.where(named < 0, np.sum(present, axis=0) > 1, named != code)
            records.mark(CONTRADICTORY, unsure, "it cannot be told which eye the lens and the refraction belong to")
        records["eye"] = np.full(len(records), code)
        records.columns.pop("eye_code", None)
        parts.append(records.take(keep))
    both = stacked(parts)
    return both.take(np.argsort(both["row"], kind="stable"))


def _has_values(columns: Sequence[Cells]) -> Bools:
    return np.any(
        [cells.parsed(lambda cell: not np.isnan(number(cell)) and number(cell) != 0, bool) for cells in columns], axis=0
    )


def _account(
    source: Source, columns: Sequence[FileColumn], readers: Sequence[Measures], settings: Settings, ledger: Ledger
) -> None:
    names = {column.header.name for column in columns}
    identified_by_name = "name" in names and "patient" not in names
    for column in columns:
        header, name = column.cells.header, column.header.name
        read = any(own.cells is column.cells for reader in readers for own in reader.columns.values())
        if (
            (not read and name not in MARKING)
            or any(header in reader.unused for reader in readers)
            or name in vocabulary.IDENTIFYING
        ):
            name = None
        remarks = [remark for reader in readers for remark in reader.remarks.get(header, ())]
        note = "; ".join(dict.fromkeys(filter(None, [why_unused(column.header.aside, column.header.other), *remarks])))
        side = column.header.side if name and name != "eye" else None
        if column.header.name in vocabulary.IDENTIFYING and identified_by_name:
            name, note = "patient", "only to tell patients apart"
        elif column.header.aside == "prediction":
            name, note = "prediction", ""
        elif not name and _grouped_by(column, settings):
            name = "group"
        unit = next((reader.units[header] for reader in readers if header in reader.units), None)
        if name or note or not re.fullmatch(r"column \d+", header):
            shown = f"{name} ({side})" if side else name
            ledger.columns.append(
                ColumnRead(source.file, source.sheet, header, shown, unit if name else None, note, name)
            )
