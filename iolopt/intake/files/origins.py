"""A table's file, folder and sheet as columns, since they may be all that names its lens."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

import numpy as np

from iolopt.eyes import Source
from iolopt.intake.cells.dates import month_named
from iolopt.intake.files.sheets import Cells, Sheet
from iolopt.intake.words import word_key

ORIGINS = ("file name", "folder name", "sheet name")
PERIOD = r"(?<![a-z\d])((\d\d?|q[1-4])[-_. ]){0,2}(19|20)\d\d([-_. ]?(\d\d?|q[1-4])){0,2}(?![a-z\d])|\bq[1-4]\b"


def with_origins(sheets: Sequence[Sheet], named: Collection[str]) -> list[Sheet]:
    """With each of those columns that tells the tables apart, or whose key is `named`."""
    names = [_origins(sheet.source) for sheet in sheets]
    wanted = [header for header in ORIGINS if word_key(header) in named or len({own[header] for own in names}) > 1]
    extended = []
    for sheet, own in zip(sheets, names, strict=True):
        taken = {word_key(cells.header) for cells in sheet.columns} if wanted else ()
        codes = np.zeros(len(sheet.rows), dtype=np.intp)
        added = [Cells(header, [own[header]], codes, True) for header in wanted if word_key(header) not in taken]
        extended.append(sheet._replace(columns=[*sheet.columns, *added]))
    return extended


def _origins(source: Source) -> dict[str, str]:
    path = PurePosixPath(source.file)
    return dict(zip(ORIGINS, map(_without_period, (path.stem, path.parent.name, source.sheet or "")), strict=True))


def _without_period(name: str) -> str:
    """Monthly exports differ by their dates, which are the business of the test for drift."""
    words = re.split(r"[\s_]+", re.sub(PERIOD, " ", name, flags=re.IGNORECASE))
    return " ".join(word for word in words if not month_named(word_key(word).rstrip("0123456789"))).strip(" -.")
