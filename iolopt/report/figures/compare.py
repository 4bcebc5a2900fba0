"""The figures of `compare`."""

from collections.abc import Sequence
from itertools import combinations, groupby

import numpy as np

from iolopt.jobs.compare.results import CompareResult, Comparison, GroupComparison
from iolopt.report.common import METRICS
from iolopt.report.figures.figure import (
    MOST_ROWS,
    Canvas,
    Figure,
    dodged,
    forest,
    label,
    legend,
    line_style,
    rows_height,
    stacked_shares,
)
from iolopt.report.figures.swarm import swarm_figures
from iolopt.wording.phrases import group_title, level_text


def figures(run: Comparison) -> list[Figure]:
    drawn = swarm_figures(run.solvers, run.settings.objective)
    group, title = run.overall.whole, group_title(run.overall.whole.group)
    if group.ranking:
        results = [group.result(name) for name in group.ranking.order]
        # In the order of the run, so that a formula has the same marks in every figure.
        listed = [result for result in group.results if result.formula in group.ranking.order]
        drawn += [_absolute_errors(title, listed), _shares(title, results), _differences(title, group, results, run)]
        if group.subgroups:
            drawn.append(_subgroups(title, group, listed, run))
    return drawn


def _metric_label(metric: str) -> str:
    return f"{METRICS[metric][0]} (D)" if metric in METRICS else "share of eyes"


def _absolute_errors(title: str, results: Sequence[CompareResult]) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes, shares, lines = canvas.subplots(), np.linspace(0, 1, 201), []
        curves = [np.quantile(np.abs(result.errors.ranked), shares) for result in results if result.errors]
        for index, curve in enumerate(curves):
            lines += axes.plot(curve, 100 * shares, **line_style(index))
        axes.set(
            xlabel="Absolute error (D)",
            ylabel="Eyes within it (%)",
            xlim=(0, np.max(curves, axis=0)[-2]),
            ylim=(0, 100),
        )
        axes.grid(color="#e3e7ea")
        legend(canvas, lines, (result.title for result in results))

    caption = f"{title}. The distribution of the absolute errors behind the ranking. A higher curve is better."
    return Figure("absolute-errors", caption, 3.2, draw)


def _shares(title: str, results: Sequence[CompareResult]) -> Figure:
    names, metrics = (
        [result.title for result in results],
        [result.ranked.metrics for result in results if result.ranked],
    )
    caption = f"{title}. The share of eyes within each limit, in the order of the ranking."
    return Figure("shares", caption, rows_height(len(names)), lambda canvas: stacked_shares(canvas, names, metrics))


def _differences(title: str, group: GroupComparison, results: Sequence[CompareResult], run: Comparison) -> Figure:
    metric, both = run.settings.compare.rank_by, list(combinations(results, 2))[:MOST_ROWS]
    pairs = [group.pair(first.formula, second.formula, metric) for first, second in both]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        names = [f"{first.title} − {second.title}" for first, second in both]
        forest(axes, names, [pair.difference for pair in pairs], [pair.interval for pair in pairs])
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set_xlabel(f"Difference in {_metric_label(metric)}")
        for row, pair in enumerate(pairs):
            p = "p < 0.001" if pair.p_adjusted < 0.001 else f"p = {pair.p_adjusted:.3f}"
            axes.text(1.02, row, p, transform=axes.get_yaxis_transform(), va="center")

    caption = (
        f"{title}. The difference for each pair, with its {level_text(run.settings.level)}. "
        "The p-values allow for the number of pairs, and the intervals do not."
    )
    return Figure("differences", caption, rows_height(len(pairs)) - 0.3, draw)


def _subgroups(title: str, group: GroupComparison, results: Sequence[CompareResult], run: Comparison) -> Figure:
    metric = run.settings.compare.rank_by
    panels = [list(subgroups) for _, subgroups in groupby(group.subgroups, lambda subgroup: subgroup.measure)]

    def draw(canvas: Canvas) -> None:
        for axes, subgroups in zip(canvas.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
            figures = [[subgroup.figures.get(result.formula) for subgroup in subgroups] for result in results]
            series = [
                [(one.value(metric), one.intervals.get(metric)) if one else None for one in row] for row in figures
            ]
            names = [f"{label(part.title)}\n{part.eyes} eyes{', too few' if part.small else ''}" for part in subgroups]
            marks = dodged(axes, series, names)
            axes.set_ylabel(_metric_label(metric))
        legend(canvas, marks, (result.title for result in results))

    caption = f"{title}. Each formula in each kind of eye, with its {level_text(run.settings.level)}."
    return Figure("subgroups", caption, 1.7 * len(panels) + 0.5, draw)
