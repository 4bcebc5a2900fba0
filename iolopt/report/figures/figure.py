"""What a figure is, and the marks that the figures share. Each can be told apart without colour."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.report.document import printable
from iolopt.stats.metrics import LIMITS, Metrics
from iolopt.wording.phrases import group_title

# Matplotlib's figure and axes, whose own annotations do not follow `subplots`.
Canvas: TypeAlias = Any
Axes: TypeAlias = Any
Content = TypeVar("Content")

# A page stays small and quick by drawing only the largest groups, and only so many eyes and rows.
MOST_GROUPS = 4
MOST_POINTS = 2000
MOST_ROWS = 50
LONGEST_LABEL = 34

BLUE, ORANGE, GREY, PALE = "#1f4e79", "#c55a11", "#7f8891", "#c9d8e8"
COLOURS = (BLUE, ORANGE, "#2e7d32", "#000000", "#8e44ad", GREY, "#00838f")
DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
MARKERS = "os^DvPX"
ERROR_LABEL = "Prediction error (D)"


@dataclass(frozen=True)
class Figure:
    name: str  # part of a file's name, so never a user's text
    caption: str
    height: float  # inches; every figure is as wide as the page
    draw: Callable[[Canvas], None]


def largest(groups: Sequence[tuple[Mapping[str, str], Content]], most: int = MOST_GROUPS) -> list[tuple[str, Content]]:
    """The groups to draw, each with a title that says so if others were passed over."""
    among = f", one of the {most} largest of {len(groups)} groups" if len(groups) > most else ""
    return [(group_title(labels) + among, content) for labels, content in groups[:most]]


def line_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def marker_style(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def label(text: str) -> str:
    text = printable(text)
    return text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL // 2]}…{text[-LONGEST_LABEL // 2 + 1 :]}"


def legend(canvas: Canvas, handles: Sequence[Any], names: Iterable[str]) -> None:
    canvas.legend(handles, [label(name) for name in names], loc="outside upper center", ncols=min(len(handles), 5))


def rows_height(rows: int) -> float:
    return 1.1 + 0.24 * rows


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Name the rows from the top."""
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def drawn_points(count: int) -> Ints:
    return np.random.default_rng(0).permutation(count)[:MOST_POINTS]


def points_note(count: int) -> str:
    return f" The points are a random {MOST_POINTS:,} of the {count:,} eyes." if count > MOST_POINTS else ""


def scatter(axes: Axes, x: Floats, y: Floats) -> None:
    shown = drawn_points(len(x))
    many = len(x) > 300
    axes.plot(x[shown], y[shown], ".", color=GREY, markersize=3.5 if many else 7, alpha=0.7, mew=0, rasterized=many)


def forest(axes: Axes, names: Sequence[str], values: Sequence[float], intervals: Sequence[Any]) -> None:
    """A value with its interval on each row."""
    for row, interval in enumerate(intervals):
        if interval:
            axes.plot(interval, [row, row], color=BLUE)
    axes.plot(values, range(len(values)), "o", color=BLUE)
    name_rows(axes, names)


def dodged(axes: Axes, series: Sequence[Sequence[tuple[float, Any] | None]], names: Sequence[str]) -> list[Any]:
    """Several series side by side over named places, each entry a value and its interval. Gives the marks."""
    marks = []
    for index, entries in enumerate(series):
        places = np.arange(len(names)) + 0.7 * ((index + 0.5) / len(series) - 0.5)
        style = marker_style(index)
        marks += axes.plot(places, [entry[0] if entry else np.nan for entry in entries], linestyle="", **style)
        for place, entry in zip(places, entries, strict=True):
            if entry and entry[1]:
                axes.plot([place, place], entry[1], color=style["color"], linewidth=1)
    axes.set_xticks(range(len(names)), names)
    axes.set_xlim(-0.5, len(names) - 0.5)
    return marks


def stacked_shares(canvas: Canvas, names: Sequence[str], metrics: Sequence[Metrics]) -> None:
    axes, limits = canvas.subplots(), LIMITS[:4]
    shares = 100 * np.array([[0, *(row.within[f"{limit:g}"] for limit in limits), 1] for row in metrics])
    shades = ("#173a5c", "#3f74a3", "#8fb2d1", "#d5e2ee", "#ffffff")
    bars = [
        axes.barh(range(len(names)), high - low, left=low, color=shade, edgecolor="#555", linewidth=0.4)
        for low, high, shade in zip(shares.T, shares.T[1:], shades, strict=False)
    ]
    for row, ends in enumerate(shares):
        for index in range(1, 5):
            if ends[index] - ends[index - 1] >= 3.5:
                colour = "white" if index <= 2 else "black"
                axes.text(
                    ends[index] - 0.6, row, f"{ends[index]:.0f}", ha="right", va="center_baseline", color=colour, size=8
                )
    name_rows(axes, names)
    axes.set(xlim=(0, 100), xlabel="Eyes within the limit (%)")
    legend(canvas, bars, [*(f"±{limit:g} D" for limit in limits), "Beyond"])
