"""What the tables of `elp-ml` share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from iolopt.elp.arms import ArmName
from iolopt.jobs.elp_ml.results import LearningResult
from iolopt.report.common import naming
from iolopt.report.document import Column, columns_of

Part = TypeVar("Part")

ARM_TITLES: dict[ArmName, str] = {
    "original": "Original",
    "formula_lr": "Formula LR",
    "ml_lr": "ML LR",
    "formula_ml_lr": "Formula & ML LR",
    "direct": "Direct",
}


def rows_of(
    results: Sequence[LearningResult], parts: Callable[[LearningResult], Iterable[Part]]
) -> tuple[list[Column], Callable[..., Column]]:
    """For a row for each part of each result: the columns that name the result, and the maker of the others."""
    rows = [(result, part) for result in results for part in parts(result)]
    return naming([result for result, _ in rows]), columns_of(part for _, part in rows)
