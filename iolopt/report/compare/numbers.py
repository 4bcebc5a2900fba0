"""A comparison's figures as long tables of plain numbers, for further analysis."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from iolopt.jobs.compare.results import Comparison, GroupComparison
from iolopt.report.common import ERROR_SIGN, as_read, eye_columns, stacked
from iolopt.report.compare.manuscript import VIEWS
from iolopt.report.compare.words import ALL_METRICS
from iolopt.report.document import Column, Table
from iolopt.stats.metric_intervals import Figures
from iolopt.wording.phrases import group_title

NO_INTERVAL = (None, None)
# The columns of a table, each with its style, or None for text.
Layout = dict[str, str | None]
FIGURE: Layout = {"metric": None, "value": ".4f", "low": ".4f", "high": ".4f"}


def number_tables(run: Comparison) -> list[Table]:
    return [table for table in (_metrics(run), _subgroups(run), _pairs(run), _each_eye(run)) if len(table)]


def table_of_rows(title: str, name: str, layout: Layout, rows: Sequence[Sequence[Any]]) -> Table:
    columns = [
        Column(key, key.replace("_", " ").capitalize(), [row[place] for row in rows], style)
        for place, (key, style) in enumerate(layout.items())
    ]
    return Table(title, columns, name=name)


def _figure_rows(figures: Figures | None, *leading: Any) -> list[tuple[Any, ...]]:
    if figures is None:
        return []
    return [(*leading, name, figures.value(name), *figures.intervals.get(name, NO_INTERVAL)) for name in ALL_METRICS]


def _metrics(run: Comparison) -> Table:
    rows = [
        row
        for group in run.views
        for result in group.results
        for view, (_, figures) in VIEWS.items()
        for row in _figure_rows(figures(result), group_title(result.group), result.title, view, result.eyes)
    ]
    layout: Layout = {"group": None, "formula": None, "errors": None, "eyes": "d"}
    return table_of_rows("Metrics", "metrics", layout | FIGURE, rows)


def _subgroups(run: Comparison) -> Table:
    rows = []
    for group in run.views:
        for subgroup in group.subgroups:
            leading = group_title(group.group), subgroup.title, subgroup.eyes, "yes" if subgroup.small else "no"
            for name, figures in subgroup.figures.items():
                rows += _figure_rows(figures, *leading, group.result(name).title)
    layout: Layout = {"group": None, "subgroup": None, "eyes": "d", "small": None, "formula": None}
    return table_of_rows("Metrics by subgroup", "subgroups", layout | FIGURE, rows)


def _pairs(run: Comparison) -> Table:
    rows = []
    for group in run.views:
        ranked, title = "out_of_fold" if group.folds else "zeroed", {row.formula: row.title for row in group.results}
        families = [("all", ranked, group.pairs), ("all", "as_is", group.pairs_as_is)]
        families += [(subgroup.title, ranked, subgroup.pairs) for subgroup in group.subgroups]
        for eyes, errors, pairs in families:
            leading = group_title(group.group), eyes, errors
            for pair in pairs:
                difference = pair.metric, pair.difference, *(pair.interval or NO_INTERVAL)
                rows.append((*leading, title[pair.a], title[pair.b], *difference, pair.p, pair.p_adjusted))
    names: Layout = dict.fromkeys(("group", "subgroup", "errors", "a", "b", "metric"))
    numbers: Layout = dict.fromkeys(("difference", "low", "high", "p", "p_adjusted"), ".4f")
    return table_of_rows("Pairs", "pairs", names | numbers, rows)


def _each_eye(run: Comparison) -> Table:
    views = [view for view in VIEWS if view != "unfitted" or any(result.unfitted for result in run.results)]

    def columns(group: GroupComparison) -> Iterator[Column]:
        yield from eye_columns(group.compared, group.group)
        for name in ("al", "k", "acd", "seq"):
            yield Column(name, name, group.compared.measure(name).round(6), ".2f")
        for result, view in product(group.results, views):
            errors, key = getattr(result.errors, view, None), f"{result.formula}_{view}"
            yield Column(key, key, np.full(group.eyes, np.nan) if errors is None else errors.round(6), "+.3f")

    parts = [as_read(columns(group), group.compared) for group in run.groups]
    return Table("Each eye's errors", stacked(parts), ERROR_SIGN, "each_eye")
