"""Each eye's prediction and error, with every formula."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iolopt.analyses.cohort import Group, group_title
from iolopt.analyses.result import Result
from iolopt.report.common import ERROR_SIGN, formula_title
from iolopt.report.document import Column, Table

EYE_MEASURES = ("al", "r", "acd", "lt", "iol_power", "seq")


def each_eye(results: Sequence[Result]) -> Table:
    parts = [_group_columns(group, list(own)) for group, own in groupby(results, lambda result: result.fit.group)]
    columns = [
        Column(same[0].key, same[0].label, np.concatenate([column.values for column in same]), same[0].style)
        for same in zip(*parts, strict=True)
    ]
    return Table("Each eye", columns, ERROR_SIGN, "each_eye")


def _group_columns(group: Group, results: Sequence[Result]) -> list[Column]:
    eyes = group.eyes
    columns = [
        Column("file", "File", np.array([source.file for source in eyes.source], dtype=object)),
        Column("sheet", "Sheet", np.array([source.sheet for source in eyes.source], dtype=object)),
        Column("row", "Row", eyes.row, "d"),
        Column("side", "Side", eyes.side),
        Column("group", "Group", np.full(len(eyes), group_title(group.labels), dtype=object)),
        *(Column(name, name, eyes.measure(name).round(6), ".2f") for name in EYE_MEASURES),
    ]
    for result in results:
        errors = np.full(len(eyes), np.nan)
        errors[eyes.has(result.fit.formula.needs)] = result.fit.errors
        title = formula_title(result.formula)
        columns += [
            Column(f"{result.formula}_predicted", f"{title} predicted", (eyes.seq - errors).round(6), "+.3f"),
            Column(f"{result.formula}_error", f"{title} error", errors.round(6), "+.3f"),
        ]
    return columns
