"""The figures of `bootstrap`: the three of Langenbucher and others (2022), and the margin across axial length."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iolopt.arrays import Floats
from iolopt.jobs.bootstrap import Bootstrap, BootstrapResult, margins, percentile_level
from iolopt.jobs.bootstrap.resampling import METRICS as RESAMPLED_METRICS
from iolopt.jobs.bootstrap.resampling import TRENDS, Resamples, trend_measures
from iolopt.report.common import METRICS
from iolopt.report.figures.figure import (
    BLUE,
    MOST_POINTS,
    PALE,
    Axes,
    Canvas,
    Figure,
    label,
    largest,
    legend,
    line_style,
    points_note,
    scatter,
)
from iolopt.settings import Settings
from iolopt.stats.metrics import quantiles
from iolopt.wording.phrases import formula_title, level_text, measure_title

Drawn = Sequence[tuple[BootstrapResult, Resamples]]

# These figures have a panel for each formula, so fewer groups fit in a page than elsewhere.
MOST_GROUPS = 2


def figures(run: Bootstrap) -> list[Figure]:
    sound = [(result, result.resamples) for result in run.results if result.resamples and result.rounded]
    in_use = [one.group for one in run.calibrations if one.in_use]
    sound = [pair for pair in sound if pair[0].group in in_use] or sound
    groups = [list(group) for _, group in groupby(sound, lambda pair: pair[0].group)]
    return [
        make(group, title, run.settings)
        for title, group in largest([(group[0][0].group, group) for group in groups], MOST_GROUPS)
        for make in (_margins, _constants, _metrics, _trends)
    ]


def _margins(group: Drawn, title: str, settings: Settings) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes, lines = canvas.subplots(), []
        for index, (result, resamples) in enumerate(group):
            lengths = np.linspace(result.fit.eyes.al.min(), result.fit.eyes.al.max(), 30)
            level = percentile_level(result.fit, settings)
            widths = [np.ptp(margin.interval) / 2 for margin in margins(result.fit, resamples, lengths, level)]
            lines += axes.plot(lengths, widths, **line_style(index))
        axes.set(xlabel=measure_title("al"), ylabel="Uncertainty of the prediction (± D)", ylim=(0, None))
        legend(canvas, lines, (formula_title(result.formula) for result, _ in group))

    caption = (
        f"{title}. The {level_text(settings.level)} that the constants leave on a typical eye's predicted refraction."
    )
    return Figure("prediction", caption, 2.9, draw)


def _constants(group: Drawn, title: str, settings: Settings) -> Figure:
    panels = [
        (f"{label(formula_title(result.formula))}: {name}", values, interval)
        for result, resamples in group
        for (name, interval), values in zip(
            (result.intervals or {}).items(), resamples.constants[resamples.converged].T, strict=True
        )
    ]
    columns = min(3, len(panels))
    rows = -(-len(panels) // columns)

    def draw(canvas: Canvas) -> None:
        grid = canvas.subplots(rows, columns, squeeze=False).ravel()
        for axes, (name, values, interval) in zip(grid, panels, strict=False):
            _density_over_violin(axes, values[: 5 * MOST_POINTS], interval)
            axes.set_xlabel(name)
        for axes in grid[len(panels) :]:
            axes.set_visible(False)

    level = level_text(settings.level)
    caption = f"{title}. Each resampled constant's density, and below it its violin with the median and {level}."
    return Figure("constants", caption, 1.6 * rows + 0.2, draw)


def _density_over_violin(axes: Axes, values: Floats, interval: tuple[float, float]) -> None:
    bandwidth = max(1.06 * values.std() * len(values) ** -0.2, 1e-6)
    grid = np.linspace(values.min() - 2 * bandwidth, values.max() + 2 * bandwidth, 80)
    density = np.exp(-(((grid[:, None] - values) / bandwidth) ** 2) / 2).sum(axis=1)
    density /= density.max()
    axes.plot(grid, density, color=BLUE)
    axes.fill_between(grid, -0.35 - density / 4, -0.35 + density / 4, facecolor=PALE, edgecolor=BLUE, linewidth=0.5)
    axes.plot(interval, [-0.35, -0.35], color="black")
    axes.plot(np.median(values), -0.35, "o", color="white", markeredgecolor="black")
    _without_heights(axes)


def _without_heights(axes: Axes) -> None:
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=3)


def _metrics(group: Drawn, title: str, _settings: Settings) -> Figure:
    def draw(canvas: Canvas) -> None:
        grid = canvas.subplots(len(group), len(RESAMPLED_METRICS), squeeze=False)
        for row, (result, resamples) in zip(grid, group, strict=True):
            for axes, values in zip(row, resamples.metrics[resamples.converged].T, strict=True):
                span = (values.min() - 1e-9, values.max() + 1e-9)
                axes.stairs(*np.histogram(values, 25, span), fill=True, facecolor=PALE, edgecolor=BLUE, linewidth=0.8)
                _without_heights(axes)
            row[0].set_ylabel(label(formula_title(result.formula)))
        for axes, name in zip(grid[-1], RESAMPLED_METRICS, strict=True):
            axes.set_xlabel(f"{METRICS[name][0]} (D)")

    caption = f"{title}. Histograms of the original eyes' errors, over the constants of all resamples."
    return Figure("metrics", caption, 1.1 * len(group) + 0.4, draw)


def _trends(group: Drawn, title: str, settings: Settings) -> Figure:
    def draw(canvas: Canvas) -> None:
        grid = canvas.subplots(len(group), len(TRENDS), sharex="col", sharey=True, squeeze=False)
        for row, (result, resamples) in zip(grid, group, strict=True):
            level = percentile_level(result.fit, settings)
            for index, (axes, values) in enumerate(zip(row, trend_measures(result.fit), strict=True)):
                scatter(axes, values, result.fit.errors)
                axes.axhline(0, color="black", linewidth=0.6)
                places = np.linspace(values.min(), values.max(), 25)
                lines = resamples.heights[:, index] + np.outer(places - values.mean(), resamples.slopes[:, index])
                lines = lines[:, resamples.converged & np.isfinite(lines[0])]
                if lines.size:
                    low, middle, high = quantiles(lines, (1 - level) / 2, 0.5, (1 + level) / 2)
                    axes.fill_between(places, low, high, color=BLUE, alpha=0.3, linewidth=0, zorder=3)
                    axes.plot(places, middle, color=BLUE)
            row[0].set_ylabel(f"{label(formula_title(result.formula))}\nerror (D)")
        for axes, name in zip(grid[-1], TRENDS, strict=True):
            axes.set_xlabel(measure_title(name))

    caption = (
        f"{title}. The errors' trends, with the resamples' {level_text(settings.level)}.{points_note(group[0][0].eyes)}"
    )
    return Figure("trends", caption, 1.3 * len(group) + 0.6, draw)
