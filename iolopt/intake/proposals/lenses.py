"""Unused columns that could name the lens or the biometer, since missing one would pool them."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from iolopt.findings.questions import ColumnByValues, Question, WhichLensColumn, ignoring, naming
from iolopt.intake import vocabulary
from iolopt.intake.cells.labels import read_female
from iolopt.intake.cells.marks import is_yes_or_no, says_no
from iolopt.intake.cells.numbers import UNREADABLE, number
from iolopt.intake.columns.headers import read_header
from iolopt.intake.columns.identify import NO_COLUMN, FileColumn, HeadedSheet
from iolopt.intake.columns.known import NUMERIC
from iolopt.intake.columns.shapes import holds_codes, holds_sides, is_lens_model
from iolopt.intake.words import is_missing, plain, word_key
from iolopt.settings import Settings

MOST_MODELS = 1000
MOST_CODED = 12
# With this many measures under unknown headers, a lens column would have one too.
FOREIGN = 3


def lens_question(tables: Sequence[HeadedSheet], settings: Settings, any_named: bool) -> list[Question]:
    """For tables that name no lens. One that does may be a biometer's, with the lens that was planned."""
    grouped = set(map(word_key, settings.label_columns))
    models: dict[str, set[str]] = defaultdict(set)
    columns = {}
    for table in tables:
        for column in table.free:
            if word_key(column.cells.header) not in grouped:
                models[column.cells.header] |= lens_models_in(column)
                columns[column.cells.header] = column
    if named := [header for header, own in models.items() if len(own) > 1]:
        # A maker's name says less than the model's beside it.
        finest = max(named, key=lambda header: len(models[header]))
        sure = any(map(is_lens_model, models[finest])) or bool(re.search(vocabulary.LENS_HEADER, plain(finest)))
        sure &= all(header == finest or _refines(columns[finest], columns[header]) for header in named)
        return [_question([finest] if sure else named, named=True, sure=sure)]
    if any_named:
        return []
    if single := [header for header, own in models.items() if own and all(map(is_lens_model, own))]:
        header = max(single, key=lambda header: any(map(str.isdigit, min(models[header]))))
        return [ColumnByValues(name="lens", columns=[header], proposal=naming(lens=header), stops=False)]
    foreign = any(
        sum(not read_header(own.cells.header).name for own in table.named(*NUMERIC)) >= FOREIGN for table in tables
    )
    coded = [
        header for header, column in columns.items() if (foreign or _is_headed(column)) and _could_be_coded(column)
    ]
    return [_question(coded, named=False, sure=False)] if coded else []


def biometer_question(tables: Sequence[HeadedSheet], settings: Settings) -> list[Question]:
    """For tables of which none names a biometer. It takes two of them for the answer to matter."""
    for column in (column for table in tables for column in table.free if len(column.cells.values) <= MOST_CODED):
        named = [re.search(vocabulary.BIOMETER, plain(cell)) for cell in column.cells.values if not is_missing(cell)]
        if 2 * sum(map(bool, named)) > len(named) > 1 and word_key(column.cells.header) not in map(
            word_key, settings.label_columns
        ):
            header = column.cells.header
            return [
                ColumnByValues(
                    name="biometer", columns=[header], proposal=naming(biometer=header), choices=(ignoring(header),)
                )
            ]
    return []


def lens_models_in(column: FileColumn) -> set[str]:
    """The values of a column that was not read, if it looks as if it names lens models."""
    cells = column.cells
    if not column.free or len(cells.values) > MOST_MODELS:
        return set()
    names = {plain(cell) for cell in cells.values if isinstance(cell, str) and number(cell) == UNREADABLE}
    repeated = len(names) <= max(2, len(cells.codes) / 3)
    modelled = 2 * sum(map(is_lens_model, names)) >= len(names)
    answers = is_yes_or_no(cells) or all(map(says_no, names))
    return (
        names if not answers and ((modelled and repeated) or (_is_headed(column) and (modelled or repeated))) else set()
    )


def _question(headers: list[str], named: bool, sure: bool) -> Question:
    answers = (*(naming(lens=header) for header in headers), naming(lens=NO_COLUMN))
    return WhichLensColumn(columns=headers, named=named, proposal=answers[0] if sure else None, choices=answers[sure:])


def _is_headed(column: FileColumn) -> bool:
    words = plain(column.cells.header)
    return bool(re.search(vocabulary.LENS_HEADER, words)) and not re.search(vocabulary.NOT_A_LENS_HEADER, words)


def _refines(fine: FileColumn, coarse: FileColumn) -> bool:
    one, other = fine.cells, coarse.cells
    if len(one.codes) != len(other.codes) or len(one.values) == len(other.values):
        return False
    return len(np.unique(one.codes * len(other.values) + other.codes)) == len(one.values)


def _could_be_coded(column: FileColumn) -> bool:
    """Nearly every eye has one of a few values, which are not a sex, a side or a yes."""
    cells = column.cells
    values = [cell for cell in cells.values if not is_missing(cell)] if len(cells.values) <= MOST_CODED else []
    return (
        1 < len(values) <= len(cells.codes) / 5
        and holds_codes(cells)
        and cells.filled().mean() > 0.8
        and not (is_yes_or_no(cells) or holds_sides(cells))
        and np.isnan(read_female(cells)).mean() > 0.2
    )
