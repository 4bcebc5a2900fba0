"""The tables behind the advice of `elp-ml`, and each held-out eye."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from iolopt.analyses.cohort import group_title
from iolopt.analyses.elp_ml import Result
from iolopt.elp.arms import ARMS
from iolopt.elp.inputs import INPUTS
from iolopt.elp.trial import Trial
from iolopt.report.common import ERROR_SIGN, formula_title, metric_columns
from iolopt.report.document import Column, Table
from iolopt.report.elp_ml.rows import ARM_TITLES, rows_of


def evidence(results: Sequence[Result]) -> list[Table]:
    tables = [_metrics(results), _gains(results), _reliance(results), _curves(results)]
    return [table for table in tables if len(table)]


def each_eye(results: Sequence[Result]) -> Table:
    trials = [(result, result.trial) for result in results if result.trial]
    counts = [len(trial.held_out.eyes) for _, trial in trials]

    def same(key: str, label: str, get: Callable[[Result], str]) -> Column:
        return Column(key, label, np.repeat(np.array([get(result) for result, _ in trials], dtype=object), counts))

    def own(key: str, label: str, get: Callable[[Trial], NDArray[Any]], style: str | None = None) -> Column:
        values = np.concatenate([get(trial) for _, trial in trials])
        return Column(key, label, values.round(6) if style else values, style)

    def by_arm(arm: Any) -> list[Column]:
        title = ARM_TITLES[arm]
        return [
            own(f"{arm}_position", f"{title} position", lambda trial: trial.held_out.positions[arm], ".3f"),
            own(f"{arm}_error", f"{title} error", lambda trial: trial.held_out.errors[arm], "+.3f"),
        ]

    sources = np.concatenate([trial.held_out.eyes.source for _, trial in trials])
    columns = [
        Column("file", "File", [source.file for source in sources]),
        Column("sheet", "Sheet", [source.sheet for source in sources]),
        own("row", "Row", lambda trial: trial.held_out.eyes.row, "d"),
        own("side", "Side", lambda trial: trial.held_out.eyes.side),
        same("group", "Group", lambda result: group_title(result.group)),
        same("formula", "Formula", lambda result: formula_title(result.formula)),
        own("fold", "Fold", lambda trial: trial.folded.fold + 1, "d"),
        own("al", "AL", lambda trial: trial.held_out.eyes.al, ".2f"),
        own("seq", "SEQ", lambda trial: trial.held_out.eyes.seq, "+.3f"),
        own("elp_bc", "ELP_BC", lambda trial: trial.held_out.back_calculated, ".3f"),
        own("elp_ml", "ELP_ML", lambda trial: trial.held_out.elp_ml, ".3f"),
        *(column for arm in ARMS for column in by_arm(arm)),
    ]
    return Table("Each held-out eye", columns, f"Positions are in mm. {ERROR_SIGN}", "eyes")


def _metrics(results: Sequence[Result]) -> Table:
    names, column = rows_of(results, lambda result: result.arms)
    metrics = metric_columns([metrics for result in results for metrics in result.arms.values()])
    return Table("Held-out errors", [*names, column("arm", "Arm", ARM_TITLES.get), *metrics], ERROR_SIGN, "metrics")


def _gains(results: Sequence[Result]) -> Table:
    names, column = rows_of(results, lambda result: result.gains.items())
    columns = [
        column("arm", "Arm", lambda row: ARM_TITLES[row[0]]),
        *_gain_columns(column, "gain", "Gain"),
        column("percent", "Gain (%)", lambda row: row[1].percent, "+.1f"),
        column("p", "p", lambda row: row[1].p, ".2g"),
        column("p_adjusted", "p (Holm)", lambda row: row[1].p_adjusted, ".2g"),
        column("clear", "Clear", lambda row: "yes" if row[1].clear else "no"),
    ]
    note = "The fall in held-out MAE, in dioptres. Intervals and tests go by patient."
    return Table("Gain over the optimised formula", names + columns, note, "gains")


def _reliance(results: Sequence[Result]) -> Table:
    names, column = rows_of(
        results,
        lambda result: [(*pair, own.arm) for own in [result.reliance] if own for pair in own.inputs.items()],
    )
    columns = [
        column("arm", "Arm", lambda row: ARM_TITLES[row[2]]),
        column("input", "Measurement", lambda row: INPUTS[row[0]].label),
        *_gain_columns(column, "rise", "Rise in MAE"),
    ]
    note = (
        "In dioptres, when the measurement is shuffled among the held-out eyes wherever it places the lens. "
        "Related measurements share their credit."
    )
    return Table("What the lens position relies on", names + columns, note, "reliance")


def _curves(results: Sequence[Result]) -> Table:
    names, column = rows_of(
        results, lambda result: [(point, own) for own in [result.learning_curve] if own for point in own.points]
    )
    columns = [
        column("eyes", "Training eyes", lambda row: row[0].eyes, "d"),
        column("mae", "MAE", lambda row: row[0].mae, ".3f"),
        column("more_eyes_help", "More eyes help", lambda row: row[1].more_eyes_help),
    ]
    note = "The Direct arm on the same held-out eyes, in dioptres."
    return Table("Whether more eyes would help", names + columns, note, "learning_curve")


def _gain_columns(column: Callable[..., Column], key: str, label: str) -> list[Column]:
    """For rows whose second item is a `Gain`."""
    return [
        column(key, label, lambda row: row[1].dioptres, "+.3f"),
        column("low", "From", lambda row: row[1].interval[0], "+.3f"),
        column("high", "To", lambda row: row[1].interval[1], "+.3f"),
    ]
