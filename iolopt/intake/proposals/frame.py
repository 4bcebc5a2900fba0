"""The numbers of all tables side by side, one row for each eye, so that the optics can judge any column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from iolopt.arrays import Floats, Index, Ints, factorise
from iolopt.findings.questions import Answer
from iolopt.intake.cells.dates import holds_dates, read_dates
from iolopt.intake.cells.labels import number_patients, patient_id, read_sides
from iolopt.intake.cells.numbers import is_prescription, lens_and_power
from iolopt.intake.columns.headers import PER_MILLIMETRE, without_side
from iolopt.intake.columns.identify import FileColumn, HeadedSheet
from iolopt.intake.columns.known import DATES, NUMERIC
from iolopt.intake.columns.shapes import FEWEST_VALUES, in_steps, is_usual, numbers_in, sampled
from iolopt.intake.proposals.lenses import lens_models_in
from iolopt.intake.records.store import SIDES
from iolopt.intake.words import plain, word_key
from iolopt.settings import Settings

MOST_EYES = 3000
HUNDREDTHS = 0.01


@dataclass(eq=False)
class Candidate:
    headers: list[str]  # the same column of each side or table
    name: str | None  # that it is read as
    resembles: str  # the name that its header hints at
    values: Floats  # a date is a number of days
    is_date: bool = False
    has_cylinder: bool = False  # its cells are whole prescriptions
    factor: float = 1

    def says(self, pattern: str) -> bool:
        return any(re.search(pattern, plain(header)) for header in self.headers)

    def in_hundredths(self) -> "Candidate | None":
        whole = not self.name and in_steps(self.values, 0.5)
        return replace(self, values=self.values * HUNDREDTHS, factor=HUNDREDTHS) if whole else None

    def median(self) -> float:
        return round(float(np.nanmedian(self.values)), 3)


def reading_as(**candidates: Candidate) -> Answer:
    answer: Answer = {"columns": {name: candidate.headers for name, candidate in candidates.items()}}
    if scale := {header: own.factor for own in candidates.values() for header in own.headers if own.factor != 1}:
        answer["scale"] = scale
    return answer


def headers_of(candidates: Sequence[Candidate]) -> list[str]:
    return [header for candidate in candidates for header in candidate.headers]


@dataclass(frozen=True)
class EyeFrame:
    candidates: list[Candidate]
    lens: Ints  # by the lens column, or by whatever looks like one
    eyes_of: list[Ints]  # each table's

    def take(self, eyes: Index) -> "EyeFrame":
        """At most a few thousand of these eyes, with the columns that they have."""
        eyes = eyes[:: len(eyes) // MOST_EYES + 1]
        taken = [replace(candidate, values=candidate.values[eyes]) for candidate in self.candidates]
        return EyeFrame([own for own in taken if np.isfinite(own.values).sum() >= FEWEST_VALUES], self.lens[eyes], [])

    def named(self, *names: str) -> Candidate | None:
        return next((own for name in names for own in self.candidates if own.name == name), None)

    def free(self, *names: str) -> list[Candidate]:
        """The columns of numbers that are unused, or are read as one of these."""
        return [own for own in self.candidates if own.name in (None, *names) and not own.is_date]

    def shaped_like(self, name: str, *names: str) -> list[Candidate]:
        """Those of them that have the size and the spread of this measure; or else those that do in hundredths."""
        columns = self.free(*names)
        scaled = [own for column in columns if (own := column.in_hundredths())]
        for shaped in (columns, scaled):
            if found := [own for own in shaped if is_usual(own.values, name) and not in_steps(own.values, 1)]:
                return found
        return []


def frame_of(tables: Sequence[HeadedSheet], settings: Settings) -> EyeFrame:
    """Of an eye's several rows, the last one with a value counts."""
    parts = list(_parts(tables))
    distinct, eye = np.unique(np.concatenate([keys for *_, keys in parts]), return_inverse=True)
    eyes_of: list[list[Ints]] = [[] for _ in tables]
    candidates: dict[str, Candidate] = {}
    lens = np.full(len(distinct), "", dtype=object)
    for (position, columns, rows, _), own in zip(
        parts, np.split(eye, np.cumsum([len(keys) for *_, keys in parts])[:-1]), strict=True
    ):
        eyes_of[position].append(own)
        for column in columns:
            if column.header.name == "lens" or lens_models_in(column):
                models = column.cells.parsed(lambda cell: word_key(lens_and_power(cell)[0] or cell), object)[rows]
                lens[own[models != ""]] = models[models != ""]
            if found := _candidate(column, settings):
                key = f"read as {found.name}" if found.name else without_side(column.cells.header)
                values = found.values[rows]
                merged = candidates.setdefault(key, replace(found, headers=[], values=np.full(len(distinct), np.nan)))
                merged.headers += [header for header in found.headers if header not in merged.headers]
                merged.values[own[~np.isnan(values)]] = values[~np.isnan(values)]
    eyes = [np.unique(np.concatenate(own)) for own in eyes_of]
    return EyeFrame(list(candidates.values()), factorise(lens.tolist())[0], eyes)


def _candidate(column: FileColumn, settings: Settings) -> Candidate | None:
    cells, header = column.cells, column.header
    if header.name in DATES or (column.free and holds_dates(cells)):
        days = (read_dates(cells, settings.date_order)[0] - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        return Candidate([cells.header], header.name, "", days, is_date=True)
    values = numbers_in(cells) if column.free or header.name in (*NUMERIC, "lens") else None
    if values is None:
        return None
    if header.name and header.name != "cct":
        values = values / PER_MILLIMETRE.get(header.unit or "", 1)
    whole = 4 * sampled(cells, is_prescription).sum() > np.isfinite(sampled(cells)).sum()
    return Candidate([cells.header], header.name, header.other, values, has_cylinder=bool(whole))


def _parts(tables: Sequence[HeadedSheet]) -> Iterator[tuple[int, list[FileColumn], Ints, Ints]]:
    """For each table, or each side of one: its position, its columns, its rows and a key for each row's eye."""
    ids = [table.named("patient")[:1] for table in tables]
    numbered = number_patients([list(map(patient_id, own[0].cells.values)) if own else [] for own in ids])
    unnamed = sum(map(len, numbered))
    for position, (table, own, codes) in enumerate(zip(tables, ids, numbered, strict=True)):
        rows = np.arange(len(table.sheet.rows))
        alone, unnamed = unnamed + rows, unnamed + len(rows)
        patient = np.where(codes[own[0].cells.codes] < 0, alone, codes[own[0].cells.codes]) if own else alone
        side = read_sides(table.named("eye")[0].cells) if table.named("eye") else np.full(len(rows), -1)
        if {column.header.side for column in table.columns} >= set(SIDES):
            for code, name in enumerate(SIDES):
                columns = [column for column in table.columns if column.header.side in (None, name)]
                kept = rows[side != 1 - code]
                yield position, columns, kept, 2 * patient[kept] + code
            continue
        # A row without a side adds to its patient's eye, if its cells are too few to be an eye of their own.
        filled = np.array([column.cells.filled() for column in table.columns])
        last = np.zeros(patient.max() + 1, dtype=np.intp)
        last[patient[side >= 0]] = side[side >= 0]
        sparse = filled[filled.any(axis=1)].mean() < 0.6
        yield (
            position,
            table.columns,
            rows,
            np.where(side >= 0, 2 * patient + side, 2 * patient + last[patient] if sparse else 2 * alone),
        )
