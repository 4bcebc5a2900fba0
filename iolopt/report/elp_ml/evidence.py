"""The tables behind the advice of `elp-ml`, and each held-out eye."""

from collections.abc import Callable, Sequence

from iolopt.elp.inputs import INPUTS
from iolopt.elp.trial import Trial
from iolopt.jobs.elp_ml.results import LearningResult
from iolopt.report.common import ERROR_SIGN, as_read, eye_columns, metric_columns, repeated, stacked
from iolopt.report.document import Column, Table
from iolopt.report.elp_ml.rows import ARM_TITLES, rows_of
from iolopt.wording.phrases import formula_title


def evidence(results: Sequence[LearningResult]) -> list[Table]:
    tables = [_metrics(results), _gains(results), _reliance(results), _curves(results)]
    return [table for table in tables if len(table)]


def each_eye(results: Sequence[LearningResult]) -> Table:
    def part(result: LearningResult, trial: Trial) -> list[Column]:
        held = trial.held_out
        columns = [
            *eye_columns(held.eyes, result.group),
            repeated("formula", "Formula", formula_title(result.formula), len(held.eyes)),
            Column("fold", "Fold", trial.folded.fold + 1, "d"),
            Column("al", "AL", held.eyes.al.round(6), ".2f"),
            Column("seq", "SEQ", held.eyes.seq.round(6), "+.3f"),
            Column("elp_bc", "ELP_BC", held.back_calculated.round(6), ".3f"),
            Column("elp_ml", "ELP_ML", held.elp_ml.round(6), ".3f"),
        ]
        for arm, title in ARM_TITLES.items():
            columns.append(Column(f"{arm}_position", f"{title} position", held.positions[arm].round(6), ".3f"))
            columns.append(Column(f"{arm}_error", f"{title} error", held.errors[arm].round(6), "+.3f"))
        return as_read(columns, held.eyes)

    columns = stacked([part(result, result.trial) for result in results if result.trial])
    return Table("Each held-out eye", columns, f"Positions are in mm. {ERROR_SIGN}", "each_eye")


def _metrics(results: Sequence[LearningResult]) -> Table:
    names, column = rows_of(results, lambda result: result.arms)
    metrics = metric_columns([metrics for result in results for metrics in result.arms.values()])
    return Table("Held-out errors", [*names, column("arm", "Arm", ARM_TITLES.get), *metrics], ERROR_SIGN, "metrics")


def _gains(results: Sequence[LearningResult]) -> Table:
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


def _reliance(results: Sequence[LearningResult]) -> Table:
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


def _curves(results: Sequence[LearningResult]) -> Table:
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
