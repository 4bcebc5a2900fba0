"""The tables of each formula's constants and errors."""

from collections.abc import Sequence

from iolopt.calibration.typical_eyes import NAMED_LENGTHS
from iolopt.jobs.optimise import Optimisation
from iolopt.jobs.optimise.results import OptimiseResult
from iolopt.report.common import (
    ERROR_SIGN,
    formula_column,
    group_column,
    metric_columns,
)
from iolopt.report.document import Column, Table, columns_of
from iolopt.wording.phrases import level_text


def errors_table(
    results: Sequence[OptimiseResult], names: Sequence[str], limits: Sequence[float], name: str | None = None
) -> Table:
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


def constants_table(run: Optimisation) -> Table:
    rows = [(result, name) for result in run.results for name in result.fit.formula.constant_names]
    column = columns_of(rows)
    columns = [
        group_column([result.group for result, _ in rows]),
        formula_column([result.formula for result, _ in rows]),
        column("eyes", "Eyes", lambda row: row[0].eyes, "d"),
        column("constant", "Constant", lambda row: row[1]),
        column("enter", "Enter", lambda row: row[0].recommended and row[0].recommended.constants[row[1]], ".3f"),
        column("current", "Current", lambda row: row[0].current and row[0].current.constants[row[1]], ".3f"),
        column("fitted", "Fitted", lambda row: row[0].constants and row[0].constants[row[1]], ".4f"),
        column("low", "From", lambda row: row[0].intervals and row[0].intervals[row[1]][0], ".4f"),
        column("high", "To", lambda row: row[0].intervals and row[0].intervals[row[1]][1], ".4f"),
        column("status", "Status", lambda row: "sound" if row[0].rounded else "flagged"),
    ]
    note = f"From and To bound the {level_text(run.settings.level)} of the fit to all the group's eyes, by patient."
    return Table("Constants and their intervals", columns, note, "constants")


def margins_table(run: Optimisation) -> Table:
    rows = [(result, result.prediction_margins) for result in run.results if result.prediction_margins]
    columns = [
        group_column([result.group for result, _ in rows]),
        formula_column([result.formula for result, _ in rows]),
        *(
            Column(name, f"{name.title()} ({length:g} mm)", [margins[name] for _, margins in rows], ".2f")
            for name, length in NAMED_LENGTHS.items()
        ),
    ]
    note = (
        f"± dioptres: the {level_text(run.settings.level)} that the fitted constants leave on a typical eye's "
        "predicted refraction. A triplet's constants can be far less certain than its predictions."
    )
    return Table("How sure the predictions are", columns, note, "margins")
