"""Each eye's prediction and error, with every formula."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iolopt.cohort.groups import Group
from iolopt.formulas import FORMULAS
from iolopt.jobs.optimise.results import OptimiseResult
from iolopt.report.common import ERROR_SIGN, as_read, eye_columns, stacked
from iolopt.report.document import Column, Table
from iolopt.wording.phrases import formula_title

EYE_MEASURES = ("al", "r", "acd", "lt", "iol_power", "seq")
FURTHER_MEASURES = ("target", "k", "r1", "r2", "cct", "wtw")
LABELS = ("lens", "biometer", "surgeon")


def each_eye(results: Sequence[OptimiseResult]) -> Table:
    groups = groupby(results, lambda result: result.fit.group)
    parts = [as_read(_group_columns(group, list(own)), group.eyes) for group, own in groups]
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
    for number, (header, predicted) in enumerate(eyes.predictions.items(), 1):
        key = header if header not in FORMULAS else f"column {number}"
        columns += [
            Column(f"{key}_predicted", header, predicted.round(6), "+.3f"),
            Column(f"{key}_error", f"{header} error", (eyes.seq - predicted).round(6), "+.3f"),
        ]
    months = np.where(np.isnat(eyes.surgery_date), "", eyes.surgery_date.astype("datetime64[M]").astype(str))
    return [
        *columns,
        *(Column(name, name.capitalize(), eyes.labels[name]) for name in LABELS if name in eyes.labels),
        Column("month", "Month", months.astype(object)),
        *(Column(name, name, eyes.measure(name).round(6), ".2f") for name in FURTHER_MEASURES),
    ]
