"""Ages, which only describe a cohort. They raise no question, and what is unclear is missing."""

from collections.abc import Sequence

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import DESCRIBING
from iolopt.intake.cells.dates import read_dates
from iolopt.intake.cells.numbers import number
from iolopt.intake.columns.identify import FileColumn
from iolopt.intake.records.store import Records
from iolopt.intake.words import word_key
from iolopt.settings import Settings

# The first that a table has is read.
SPELLINGS = (
    "age at surgery, age at operation, age at op, alter bei op, age, age years, age yrs, age y, age in years, "
    "patient age, alter, alter jahre, edad, età, idade, leeftijd, 年龄, 年齢"
)
DAYS_IN_YEAR = 365.2425


def age_column(columns: Sequence[FileColumn]) -> FileColumn | None:
    """Of ages, or else of dates of birth."""
    free = {word_key(column.cells.header): column for column in columns if column.free}
    ages = [free[key] for key in map(word_key, SPELLINGS.split(", ")) if key in free]
    return next(iter([*ages, *(column for column in columns if column.header.name == "dob")]), None)


def read_ages(columns: Sequence[FileColumn], records: Records, settings: Settings) -> None:
    if (column := age_column(columns)) and column.header.name:
        records["born"] = read_dates(column.cells, settings.date_order)[0]
    elif column:
        records["age"] = column.cells.parsed(number)


def ages(records: Records) -> Floats:
    days = (records.dates("surgery_date") - records.dates("born")) / np.timedelta64(1, "D")
    # A year of two digits may have been taken for one of this century.
    years = np.where(days < 0, 100, 0) + days / DAYS_IN_YEAR
    years = np.where(np.isnan(records.get("age")), years, records.get("age"))
    return np.where((years > DESCRIBING["age"].low) & (years <= DESCRIBING["age"].high), years, np.nan)
