"""Blocks that several jobs' documents share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from iolopt.cohort.describe import SHARES, Description, Distribution
from iolopt.eyes import Eyes
from iolopt.report.document import Column, Paragraph, Table, columns_of, show
from iolopt.stats.metrics import LIMITS, Metrics
from iolopt.wording.phrases import formula_title, group_title, measure_title, some

METRICS = {
    "mean": ("Mean", "+.3f"),
    "sd": ("SD", ".3f"),
    "median": ("Median", "+.3f"),
    "mae": ("MAE", ".3f"),
    "medae": ("MedAE", ".3f"),
    "rms": ("RMS", ".3f"),
    "max": ("Max", ".2f"),
}
ERROR_SIGN = "Errors are achieved minus predicted refraction, in dioptres: plus is more hyperopic than predicted."


def interval_text(interval: tuple[float, float] | None, style: str) -> str | None:
    return interval and f"{show(interval[0], style)} to {show(interval[1], style)}"


def remarks(
    entries: Iterable[tuple[Mapping[str, str], str, Sequence[str]]], attention: bool, name_formulas: bool = True
) -> list[Paragraph]:
    """From each group's and formula's texts: each text once, with the groups and formulas that it holds for."""
    every: dict[str, dict[str, None]] = defaultdict(dict)
    formulas: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for group, formula, texts in entries:
        every[title := group_title(group)][formula_title(formula)] = None
        for text in texts:
            formulas[text][title][formula_title(formula)] = None
    paragraphs = []
    for text, by_group in formulas.items():
        groups = defaultdict(list)
        for title, own in by_group.items():
            whole = not name_formulas or (len(own) > 1 and own == every[title])
            groups["" if whole else ", ".join(own)].append(title)
        for named, titles in groups.items():
            where = "" if len(titles) == len(every) else some(titles)
            whose = f"{where} ({named})" if where and named else where or named
            paragraphs.append(Paragraph(f"{whose}: {text}" if whose else text, attention))
    return paragraphs


def group_column(groups: Sequence[Mapping[str, str]]) -> Column:
    return Column("group", "Group", [group_title(group) for group in groups])


def formula_column(names: Sequence[str]) -> Column:
    return Column("formula", "Formula", [formula_title(name) for name in names])


def naming(results: Sequence[Any]) -> list[Column]:
    """The columns that say which group and formula each of any job's results is for."""
    return [group_column([result.group for result in results]), formula_column([result.formula for result in results])]


def eye_columns(eyes: Eyes, group: Mapping[str, str]) -> list[Column]:
    """Those that say which eye a row is."""
    return [
        Column("file", "File", np.array([source.file for source in eyes.source], dtype=object)),
        Column("sheet", "Sheet", np.array([source.sheet for source in eyes.source], dtype=object)),
        Column("row", "Row", eyes.row, "d"),
        Column("side", "Side", eyes.side),
        repeated("group", "Group", group_title(group), len(eyes)),
    ]


def as_read(columns: Iterable[Column], eyes: Eyes) -> list[Column]:
    order = eyes.as_read()
    return [replace(column, values=np.asarray(column.values)[order]) for column in columns]


def repeated(key: str, label: str, text: str, rows: int) -> Column:
    return Column(key, label, np.array([text], dtype=object).repeat(rows))


def stacked(parts: Sequence[Sequence[Column]]) -> list[Column]:
    """Parts with the same columns, one below the other."""
    return [
        replace(same[0], values=np.concatenate([column.values for column in same])) if len(same) > 1 else same[0]
        for same in zip(*parts, strict=True)
    ]


def metric_columns(
    metrics: Sequence[Metrics | None], names: Sequence[str] = tuple(METRICS), limits: Sequence[float] = LIMITS
) -> list[Column]:
    plain = [
        Column(name, METRICS[name][0], [row and getattr(row, name) for row in metrics], METRICS[name][1])
        for name in names
    ]
    shares = [
        Column(f"within_{limit:g}", f"±{limit:g}", [row and row.within[f"{limit:g}"] for row in metrics], ".0%")
        for limit in limits
    ]
    return plain + shares


def cohort_table(descriptions: Sequence[Description]) -> Table:
    rows: list[tuple[Description, str, int, Distribution | None]] = []
    for group in descriptions:
        rows += [(group, measure_title(name), values.eyes, values) for name, values in group.measures.items()]
        for sex, count in group.sexes.items():
            rows.append((group, f"{sex.title()} patients ({count / sum(group.sexes.values()):.0%})", count, None))
    column = columns_of(row[3] for row in rows)

    def figure(key: str, label: str, get: Callable[[Distribution], float | None]) -> Column:
        return column(key, label, lambda values: values and get(values), ".3f")

    def quantile(share: float) -> Column:
        return figure(f"quantile_{share:g}", f"{100 * share:g} %", lambda values: values.quantiles[f"{share:g}"])

    columns = [
        group_column([row[0].group for row in rows]),
        Column("measure", "Measure", [row[1] for row in rows]),
        Column("eyes", "n", [row[2] for row in rows], "d"),
        figure("mean", "Mean", lambda values: values.mean),
        figure("sd", "SD", lambda values: values.sd),
        figure("median", "Median", lambda values: values.median),
        *map(quantile, SHARES),
    ]
    return Table("The eyes", columns, name="cohort")
