"""How a comparison's figures are written in sentences and in the cells of tables for readers."""

from collections.abc import Iterable

from iolopt.jobs.compare.results import GroupComparison
from iolopt.report.common import METRICS
from iolopt.report.document import show
from iolopt.stats.metric_intervals import SHARES, Figures, Interval

ALL_METRICS = (*METRICS, *SHARES)
SPELLED_OUT = {"rms": "RMS error", "sd": "SD", "mae": "mean absolute error", "medae": "median absolute error"}


def titles(group: GroupComparison, formulas: Iterable[str]) -> list[str]:
    return [group.result(formula).title for formula in formulas]


def metric_words(metric: str) -> str:
    return f"share of eyes within {SHARES[metric]:g} D" if metric in SHARES else SPELLED_OUT[metric]


def metric_label(metric: str) -> str:
    return f"±{SHARES[metric]:g} D" if metric in SHARES else METRICS[metric][0]


def unit(metric: str) -> str:
    return "%" if metric in SHARES else "D"


def number(metric: str, value: float) -> str:
    """In the metric's `unit`."""
    return show(100 * value, ".1f") if metric in SHARES else show(value, ".3f")


def span(metric: str, interval: Interval | None) -> str:
    return " to ".join(number(metric, limit) for limit in interval) if interval else "unbounded"


def cell(metric: str, value: float, interval: Interval | None) -> str:
    """With a true minus sign, which journals want and a spreadsheet does not take for a formula."""
    text = f"{number(metric, value)} ({span(metric, interval)})" if interval else number(metric, value)
    return text.replace("-", "−")


def figure_cell(figures: Figures | None, metric: str) -> str | None:
    return cell(metric, figures.value(metric), figures.intervals.get(metric)) if figures else None


def p_text(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"
