"""Which column of a table holds what. Where two could, the user is asked."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from iolopt.audience import option
from iolopt.errors import InputError, suggestion
from iolopt.intake import vocabulary
from iolopt.intake.cells.marks import MARKING, holds_measurements
from iolopt.intake.cells.numbers import UNREADABLE, number, refraction
from iolopt.intake.columns.headers import BIOMETRY, OUTCOME, POWER, REFRACTION, Header, read_header
from iolopt.intake.files.sheets import Cells, Sheet
from iolopt.intake.words import is_missing, keys_of, plain, text, word_key
from iolopt.settings import Settings

NO_COLUMN = "none"
SEVERAL_ALLOWED = (*MARKING, *vocabulary.IDENTIFYING)
# A second candidate for one of these is no reason to stop.
DISPENSABLE = ("sex", "surgeon", "wtw", "constant_used", "follow_up")
SAMPLE = 300
MOST_MODELS = 1000


class FileColumn(NamedTuple):
    cells: Cells
    header: Header
    chosen: bool = False  # by the user

    def unused(self, aside: str, other: str = "") -> "FileColumn":
        return self._replace(header=self.header._replace(name=None, aside=aside, other=other, doubtful=False))


def find_column(sheet: Sheet, header: str) -> Cells | None:
    """By its exact header, or else by one that differs only in case, spaces and punctuation."""
    for same in (text, word_key):
        matches = [cells for cells in sheet.columns if same(cells.header) == same(header)]
        if matches:
            return matches[0]
    return None


def column_named(name: str, sheet: Sheet, columns: Sequence[FileColumn]) -> FileColumn | None:
    """By its header, or by the name of what it was read as."""
    cells = find_column(sheet, name)
    matches = [column for column in columns if column.cells is cells]
    return next(iter(matches or [column for column in columns if column.header.name == name.casefold()]), None)


def check_named_columns(sheets: Sequence[Sheet], settings: Settings, may_lack: Collection[str]) -> None:
    for name in settings.columns:
        if name not in vocabulary.COLUMNS:
            raise InputError(f"{option('columns')} cannot set '{name}'. {suggestion(name, vocabulary.COLUMNS)}")
    groups = [*settings.columns.values(), *([header] for header in (*settings.predictions, *settings.ignore))]
    for headers in groups:
        if not any(
            header in (NO_COLUMN, *may_lack) or find_column(sheet, header) for header in headers for sheet in sheets
        ):
            raise no_such_column(headers[0] if headers else "", sheets)


def no_such_column(header: str, sheets: Iterable[Sheet]) -> InputError:
    headers = (cells.header for sheet in sheets for cells in sheet.columns)
    return InputError(f"There is no column '{header}'. {suggestion(header, headers)}")


def identify(sheet: Sheet, settings: Settings) -> list[FileColumn]:
    """Every column with its meaning. Each name is left with at most one column for each side."""
    columns = [FileColumn(cells, read_header(cells.header)) for cells in sheet.columns]
    marks = {word_key(cells.header) for cells in sheet.columns}.intersection(keys_of(vocabulary.BIOMETER_EXPORT))
    from_biometer = len(marks) > 1 and bool(marks & {"acquisitiondate", "alsd"})
    columns = _with_choices(sheet, [_by_values(column, from_biometer) for column in columns], settings)
    rivals: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for position, column in enumerate(columns):
        if column.header.name and column.header.name not in SEVERAL_ALLOWED:
            rivals[column.header.name, column.header.side].append(position)
    for (name, _), positions in rivals.items():
        winner = _winner(sheet, name, [columns[position] for position in positions])
        for position in positions:
            if columns[position] is not winner:
                why = ("rival", winner.cells.header) if winner else ("undecided", name)
                columns[position] = columns[position].unused(*why)
    _check_timing(sheet, columns)
    return columns


def _check_timing(sheet: Sheet, columns: Sequence[FileColumn]) -> None:
    """Ask about a column that may be from another time than the final refraction."""
    for before, column in zip([None, *columns], columns, strict=False):
        header, name = column.cells.header, column.header.name
        if column.chosen or not name:
            continue
        later = [
            other for other in columns if "after" in other.header.qualifiers and other.header.side == column.header.side
        ]
        bare = "after" not in column.header.qualifiers
        doubt = None
        if name in ("seq", "sphere") and re.search(vocabulary.EARLY_VISIT, plain(header)):
            doubt = "seems to be from the first weeks after surgery, when the refraction is not yet stable"
        elif name == "cylinder" and bare and not (before and before.header.name == "sphere"):
            if any(other.header.name == "sphere" for other in later):
                doubt = "does not say that it is from after surgery, as the sphere does"
        elif name == "acuity" and bare and any(other.header.aside == "maybe-acuity" for other in later):
            doubt = "may be from before surgery, since another column is the acuity after it"
        if doubt:
            raise InputError(
                f"In {sheet.source}, '{header}' {doubt}. Name the right column, or confirm this one, "
                f"as in {option('columns', {name: header})}."
            )


def lens_models_in(column: FileColumn) -> set[str]:
    """The values of a column that was not read, if it looks as if it names lens models."""
    cells, header = column.cells, column.header
    if header.name or column.chosen or len(cells.values) > MOST_MODELS:
        return set()
    names = {plain(cell) for cell in cells.values if isinstance(cell, str) and number(cell) == UNREADABLE}
    repeated = len(names) <= max(2, len(cells.codes) / 3)
    modelled = 2 * sum(bool(re.search(vocabulary.LENS_MODEL, name)) for name in names) >= len(names)
    words = plain(cells.header)
    headed = re.search(vocabulary.LENS_HEADER, words) and not re.search(r"status|formula|serial|lot|date|grade", words)
    answers = names <= {"yes", "y", "true", *keys_of(vocabulary.NO_WORDS)}
    return names if not answers and ((modelled and repeated) or (headed and (modelled or repeated))) else set()


def _by_values(column: FileColumn, from_biometer: bool) -> FileColumn:
    """Some headers mean one thing or another, and the values tell which."""
    cells, header = column.cells, column.header
    if from_biometer and header.name in REFRACTION and "after" not in header.qualifiers:
        return column.unused("before")
    if header.name == "biometer" and _names_lenses(cells):
        return FileColumn(cells, Header())
    if header.name == "unsuitable" and holds_measurements(cells):
        return FileColumn(cells, Header())
    if header.name not in ("lens", "keratometer_index", "seq") and not header.doubtful:
        return column
    parse = refraction if header.name in REFRACTION else number
    values = np.array([parse(cell) for cell in cells.values[:SAMPLE]])
    numbers = values[np.isfinite(values)]
    numeric = len(numbers) > np.count_nonzero(values == UNREADABLE)
    if header.name == "lens":
        is_power = numeric and 8 <= np.median(numbers) <= 35 and not re.search("typ|mod|name", word_key(cells.header))
        is_power |= numeric and word_key(cells.header) == "iol" and bool((numbers % 1).any())
        return FileColumn(cells, header._replace(name="iol_power")) if is_power else column
    key = word_key(cells.header)
    if key == "se" and numeric and np.median(numbers) > 30:
        return column.unused("corneal-power")
    if key == "n":
        numeric = numeric and 1.3 <= np.median(numbers) <= 1.4
    return FileColumn(cells, Header()) if not numeric and (header.doubtful or key in ("n", "rx")) else column


def _names_lenses(cells: Cells) -> bool:
    """A 'Device' can be the implant."""
    names = [plain(cell) for cell in cells.values[:SAMPLE] if not is_missing(cell)]
    lenses = [
        name for name in names if re.search(vocabulary.LENS_MODEL, name) and not re.search(vocabulary.BIOMETER, name)
    ]
    return 2 * len(lenses) > len(names)


def _with_choices(sheet: Sheet, columns: list[FileColumn], settings: Settings) -> list[FileColumn]:
    """The user's word comes before any spelling."""
    position_of = {id(cells): position for position, cells in enumerate(sheet.columns)}

    def positions(headers: Iterable[str]) -> list[int]:
        return [position_of[id(cells)] for header in headers if (cells := find_column(sheet, header))]

    for name, headers in settings.columns.items():
        own = positions(headers)
        displaced: tuple[str, ...] = (
            POWER if name in POWER else OUTCOME if name == "seq" else () if name in MARKING else (name,)
        )
        displaced += {"sphere": ("seq",), "k1": ("r1", "r"), "k2": ("r2", "r"), "k": ("r1", "r2", "r", "k1", "k2")}.get(
            name, ()
        )
        if own or NO_COLUMN in headers:
            for position, column in enumerate(columns):
                if column.header.name in (displaced if own else (name,)) and not column.chosen:
                    columns[position] = column.unused("displaced")
        for position in own:
            header = read_header(columns[position].cells.header)
            # An automatic refraction stays one when it is chosen.
            header = header._replace(
                name=header.name if header.name == f"auto_{name}" else name, aside="", doubtful=False
            )
            columns[position] = FileColumn(columns[position].cells, header, chosen=True)
    for headers, aside in ((settings.predictions, "prediction"), (settings.ignore, "ignored")):
        for position in positions(headers):
            if not columns[position].chosen and (aside != "prediction" or columns[position].header.name != "target"):
                columns[position] = columns[position].unused(aside)._replace(chosen=True)
    return columns


def _winner(sheet: Sheet, name: str, rivals: list[FileColumn]) -> FileColumn | None:
    if len(rivals) > 1:
        rivals = [column for column in rivals if not all(map(is_missing, column.cells.values))] or rivals[:1]
    sure = [column for column in rivals if not column.header.doubtful]
    if not sure:
        return None
    said_after = [column for column in rivals if column.header.qualifiers & {"after", "implanted"}]
    if not any(column.header.doubtful for column in said_after) and (said_after or sure[0].cells.header == name):
        rivals = sure
    if all(_same_values(column.cells, sure[0].cells) for column in rivals if column is not sure[0]):
        return sure[0]
    if name == "patient":
        order = (*keys_of(vocabulary.COLUMNS[name])[:-1], "patient")
        keys = [word_key(column.cells.header) for column in rivals]
        return rivals[int(np.argmin([order.index(key) if key in order else len(order) for key in keys]))]
    if name not in (*OUTCOME, *POWER, *BIOMETRY):
        exact = [column for column in rivals if column.cells.header == name and name != "lens"]
        models = [column for column in rivals if "model" in word_key(column.cells.header)]
        for preferred in (said_after, models, exact):
            if len(preferred) == 1:
                return preferred[0]
    if name in DISPENSABLE:
        return None
    headers = [f"'{column.cells.header}'" for column in rivals]
    what = "the refraction after surgery" if name in OUTCOME else "the implanted power" if name in POWER else name
    raise InputError(
        f"In {sheet.source}, {' and '.join(headers)} could each be {what}. "
        f"Say which, as in {option('columns', {name: rivals[-1].cells.header})}."
    )


def _same_values(one: Cells, other: Cells) -> bool:
    return bool(np.array_equal(one.parsed(text, object), other.parsed(text, object)))
