"""Each eye's prediction and error, with every formula."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iolopt.cohort.groups import Group
from iolopt.jobs.optimise.results import OptimiseResult
from iolopt.report.common import ERROR_SIGN, eye_columns, stacked
from iolopt.report.document import Column, Table
from iolopt.wording.phrases import formula_title

EYE_MEASURES = ("al", "r", "acd", "lt", "iol_power", "seq")


def each_eye(results: Sequence[OptimiseResult]) -> Table:
    parts = [_group_columns(group, list(own)) for group, own in groupby(results, lambda result: result.fit.group)]
    return Table("Each eye", stacked(parts), ERROR_SIGN, "each_eye")


def _group_columns(group: Group, results: Sequence[OptimiseResult]) -> list[Column]:
    eyes = group.eyes
    columns = [
        *eye_columns(eyes, group.labels),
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
