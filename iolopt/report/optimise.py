"""The document of `optimise`."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iolopt.analyses.cohort import Group, group_title
from iolopt.analyses.optimise import Optimisation, Result
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.report.common import (
    ERROR_SIGN,
    METRICS,
    cohort_table,
    constants_text,
    formula_column,
    formula_title,
    group_column,
    metric_columns,
)
from iolopt.report.document import Column, Document, Paragraph, Table, columns_of
from iolopt.stats.metrics import LIMITS

EYE_MEASURES = ("al", "r", "acd", "lt", "iol_power", "seq")


def document(run: Optimisation) -> Document:
    results = run.results
    return Document(
        "Optimised lens constants",
        answer=[
            _constants_to_enter(run),
            *_remarks(results),
            _errors(results, ("mean", "sd", "mae", "medae", "rms"), LIMITS[:2] + LIMITS[3:4]),
        ],
        evidence=[cohort_table(run.cohort)],
        data=[_constants(results), _errors(results, tuple(METRICS), LIMITS, "metrics"), _each_eye(results)],
    )


def _constants_to_enter(run: Optimisation) -> Table:
    column = columns_of(run.results)
    columns = [
        group_column([result.group for result in run.results]),
        formula_column([result.formula for result in run.results]),
        column(
            "enter",
            "Enter",
            lambda row: constants_text(row.formula, row.rounded) if row.rounded else "none: see below",
        ),
        column("eyes", "Eyes", lambda row: row.eyes, "d"),
    ]
    if any(result.current for result in run.results):
        columns.append(
            column(
                "current",
                "Current",
                lambda row: row.current and constants_text(row.formula, row.current.constants),
            )
        )
    return Table("Constants to enter", columns, f"Fitted for {OBJECTIVES[run.settings.objective].title}.")


def _remarks(results: Sequence[Result]) -> list[Paragraph]:
    """Each remark once for a group, with the formulas that it holds for."""
    formulas: dict[tuple[bool, str, str], list[str]] = {}
    for result in results:
        offsets = [
            f"With {constants_text(result.formula, offset.constants)}, the {offset.eyes} lenses of {offset.powers} "
            f"power have a mean error of {offset.dioptres:+.2f} D."
            for offset in result.offsets
        ]
        for attention, texts in ((True, result.flags), (False, offsets + result.notes)):
            for text in texts:
                formulas.setdefault((attention, group_title(result.group), text), []).append(
                    formula_title(result.formula)
                )
    return [
        Paragraph(f"{group} ({', '.join(titles)}): {text}", attention)
        for (attention, group, text), titles in sorted(formulas.items(), key=lambda item: not item[0][0])
    ]


def _errors(results: Sequence[Result], names: Sequence[str], limits: Sequence[float], name: str | None = None) -> Table:
    rows = []
    for result in results:
        if result.current:
            rows.append((result, "current", result.current.metrics))
        if result.metrics:
            rows.append((result, "fitted" if result.rounded else "flagged", result.metrics))
    columns = [
        group_column([result.group for result, _, _ in rows]),
        formula_column([result.formula for result, _, _ in rows]),
        Column("constants", "With", [which for _, which, _ in rows]),
        *metric_columns([metrics for _, _, metrics in rows], names, limits),
    ]
    return Table("Prediction errors", columns, ERROR_SIGN, name)


def _constants(results: Sequence[Result]) -> Table:
    rows = [(result, name) for result in results for name in result.fit.formula.constant_names]
    column = columns_of(rows)
    columns = [
        group_column([result.group for result, _ in rows]),
        formula_column([result.formula for result, _ in rows]),
        column("eyes", "Eyes", lambda row: row[0].eyes, "d"),
        column("constant", "Constant", lambda row: row[1]),
        column("enter", "Enter", lambda row: row[0].rounded and row[0].rounded[row[1]], ".3f"),
        column("unrounded", "Unrounded", lambda row: row[0].constants and row[0].constants[row[1]], ".5f"),
        column("current", "Current", lambda row: row[0].current and row[0].current.constants[row[1]], ".3f"),
        column("flags", "Flags", lambda row: " ".join(row[0].flags)),
    ]
    return Table("Constants", columns, name="constants")


def _each_eye(results: Sequence[Result]) -> Table:
    parts = [_group_columns(group, list(own)) for group, own in groupby(results, lambda result: result.fit.group)]
    columns = [
        Column(same[0].key, same[0].label, np.concatenate([column.values for column in same]), same[0].style)
        for same in zip(*parts, strict=True)
    ]
    return Table("Each eye", columns, ERROR_SIGN, "eyes")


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
        errors[eyes.has(result.fit.formula.needs)] = result.errors
        title = formula_title(result.formula)
        columns += [
            Column(f"{result.formula}_predicted", f"{title} predicted", (eyes.seq - errors).round(6), "+.3f"),
            Column(f"{result.formula}_error", f"{title} error", errors.round(6), "+.3f"),
        ]
    return columns
