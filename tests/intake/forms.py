"""A clean clinic, and ways to compare another form of it with it."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
from openpyxl import Workbook

from iolopt.cohort.load import load_cohort
from iolopt.settings.resolve import resolve_settings
from tests.support import clinic_frame

CLEAN = clinic_frame(60, seed=3)
BASIC = CLEAN[["patient", "eye", "al", "acd", "lt", "r1", "r2", "iol_power", "seq"]]


def load(data, config=None, **options):
    return load_cohort(data, resolve_settings(config, **options))


def assert_same(data, clean=CLEAN, names=("al", "acd", "lt", "r1", "r2", "iol_power", "seq"), **options):
    """The eyes hold the numbers of the clean table, in its order, and none was lost to a fault."""
    cohort = load(data, **options)
    assert len(cohort.eyes) == len(clean), cohort.ledger.excluded[:3]
    for name in names:
        np.testing.assert_allclose(cohort.eyes.measure(name), clean[name].astype(float), atol=1e-9, err_msg=name)
    assert_counts_add_up(cohort)
    return cohort


def assert_counts_add_up(cohort):
    ledger = cohort.ledger
    gone = [row for row in (*ledger.excluded, *ledger.pending) if row.formulas is None]
    assert ledger.rows == len(cohort.eyes) + len(gone)
    places = [(row.file, row.sheet, row.row, row.side) for row in gone]
    places += [
        (s.file, s.sheet, row, side)
        for s, row, side in zip(cohort.eyes.source, cohort.eyes.row, cohort.eyes.side, strict=True)
    ]
    assert len(set(places)) == len(places)


def left_out(data, **options):
    """The reason for each row that left every formula."""
    cohort = load(data, **options)
    assert_counts_add_up(cohort)
    return {row.row: row.reason for row in cohort.ledger.excluded if row.formulas is None}


def changed(frame, column, cells, default=""):
    """With these cells, by position, in an old or a new column."""
    values = frame[column].tolist() if column in frame else [default] * len(frame)
    for position, value in cells.items():
        values[position] = value
    return frame.assign(**{column: pd.Series(values, dtype=object, index=frame.index)})


def with_k(frame=BASIC, index=1.3375):
    return frame.assign(k1=1000 * (index - 1) / frame.r1, k2=1000 * (index - 1) / frame.r2).drop(columns=["r1", "r2"])


def rows_of(frame):
    return [list(frame.columns), *frame.astype(object).where(frame.notna(), None).to_numpy().tolist()]


def as_text(rows, name="eyes.csv", encoding="utf-8", **dialect):
    Path(name).parent.mkdir(exist_ok=True)
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return name


def as_workbook(sheets, name="eyes.xlsx", adjust=None):
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if adjust:
        adjust(workbook)
    workbook.save(name)
    return name


def column_read(cohort, header):
    return next(column for column in cohort.ledger.columns if column.header == header)
