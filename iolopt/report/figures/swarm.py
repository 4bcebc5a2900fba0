"""The two figures of Langenbucher and others (2023): the swarm in flight, and its convergence."""

from collections.abc import Sequence

import numpy as np

from iolopt.fitting.objectives import OBJECTIVES
from iolopt.jobs.compare.results import SolverComparison
from iolopt.report.figures.figure import BLUE, GREY, ORANGE, Canvas, Figure, legend, line_style
from iolopt.wording.phrases import formula_title, group_title

ITERATIONS = (0, 10, 20, 30)
MOST_PARTICLES = 200


def swarm_figures(comparisons: Sequence[SolverComparison], objective: str) -> list[Figure]:
    """For the largest group: its triplets, or its first formula if it has none."""
    first_group = [one for one in comparisons if one.group == comparisons[0].group]
    triplets = [one for one in first_group if len(one.optimum) == 3]
    drawn = []
    for comparison in triplets or first_group[:1]:
        title = f"{group_title(comparison.group)}, {formula_title(comparison.formula)}"
        minimised = OBJECTIVES[objective].minimised(len(comparison.optimum))
        if triplets:
            drawn.append(_flight(title, comparison, minimised))
        drawn.append(_convergence(title, comparison, minimised))
    return drawn


def _flight(title: str, comparison: SolverComparison, objective: str) -> Figure:
    history = comparison.history
    last = len(history.best_costs) - 1
    iterations = ITERATIONS if last >= ITERATIONS[-1] else np.linspace(0, last, 4).round().astype(int).tolist()
    start = history.positions[0, :MOST_PARTICLES]

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(2, 2, subplot_kw={"projection": "3d"}).ravel()
        for axes, iteration in zip(panels, iterations, strict=True):
            now, own_best = (
                history.positions[iteration, :MOST_PARTICLES],
                history.best_positions[iteration, :MOST_PARTICLES],
            )
            tips = now + history.velocities[iteration, :MOST_PARTICLES]
            strokes = np.stack([now, tips, np.full_like(now, np.nan)], axis=1).reshape(-1, 3)
            marks = [
                *axes.plot(*start.T, "+", color=GREY, markersize=4),
                *axes.plot(*own_best.T, "^", color="black", markerfacecolor="none", markersize=4, mew=0.5),
                *axes.plot(*now.T, "o", color=BLUE, markersize=3),
                *axes.plot(*strokes.T, color=ORANGE, linewidth=0.8),
            ]
            for axis, name, values in zip("xyz", comparison.optimum, start.T, strict=True):
                axes.set(**{f"{axis}label": name, f"{axis}lim": (values.min() - 1e-6, values.max() + 1e-6)})
            axes.locator_params(nbins=3)
            axes.set_box_aspect(None, zoom=0.85)
            axes.set_title(f"Iteration {iteration}: {objective} {history.best_costs[iteration]:.4f} D")
        legend(canvas, marks, ["Start", "Own best", "Position", "Velocity"])

    return Figure("swarm", f"{title}. The particles among the three constants, at four iterations.", 6.4, draw)


def _convergence(title: str, comparison: SolverComparison, objective: str) -> Figure:
    history, stop = comparison.history, comparison.runs[0].iterations

    def draw(canvas: Canvas) -> None:
        costs, spreads = canvas.subplots(1, 2)
        costs.plot(history.best_costs, color=BLUE)
        costs.set(xlabel="Iteration", ylabel=f"Best {objective} (D)")
        for index, (name, spread) in enumerate(zip(comparison.optimum, history.positions.std(axis=1).T, strict=True)):
            spreads.plot(np.log10(np.where(spread > 0, spread, np.nan)), label=name, **line_style(index))
        spreads.set(xlabel="Iteration", ylabel="SD of the positions (log₁₀)")
        spreads.legend()
        for axes in (costs, spreads):
            axes.axvline(stop, color=GREY, linewidth=0.8)

    caption = f"{title}. The swarm's best objective and its scatter. It stopped at iteration {stop}, the grey line."
    return Figure("convergence", caption, 2.7, draw)
