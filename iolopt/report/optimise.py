"""The document of `optimise`."""

from collections.abc import Sequence

from iolopt.calibration.typical_eyes import NAMED_LENGTHS
from iolopt.calibration.undisclosed import ColumnEstimate
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.jobs.optimise import Optimisation
from iolopt.jobs.optimise.results import OptimiseResult
from iolopt.report.advice import advice_tables, estimate_paragraphs, lead_advice
from iolopt.report.common import (
    ERROR_SIGN,
    METRICS,
    cohort_table,
    constants_text,
    formula_column,
    group_column,
    level_text,
    metric_columns,
    remarks,
)
from iolopt.report.document import Column, Document, Paragraph, Table, columns_of
from iolopt.report.each_eye import each_eye
from iolopt.stats.metrics import LIMITS

NO_CURRENT = "To hear whether to keep or change, give the constants in use today, as in --constants A=119.1."


def document(run: Optimisation) -> Document:
    results = run.results
    return Document(
        "Optimised lens constants",
        answer=[
            *lead_advice(run),
            _constants_to_enter(run),
            *remarks(((result.group, result.formula, result.flags) for result in results), attention=True),
            *estimate_paragraphs(run),
            *remarks(((result.group, result.formula, _notes(result)) for result in results), attention=False),
            *([] if run.leads else [Paragraph(NO_CURRENT)]),
            _errors(results, ("mean", "sd", "mae", "medae", "rms"), (0.25, 0.5, 1)),
        ],
        evidence=[*advice_tables(run), _constants(run), _margins(run), cohort_table(run.cohort)],
        data=[_errors(results, tuple(METRICS), LIMITS, "metrics"), each_eye(results)],
    )


def _constants_to_enter(run: Optimisation) -> Table:
    order = {tuple(description.group.values()): place for place, description in enumerate(run.cohort)}
    entries: list[OptimiseResult | ColumnEstimate] = [*run.results, *run.estimates]
    entries.sort(key=lambda entry: order[tuple(entry.group.values())])
    column = columns_of(entries)
    columns = [
        group_column([entry.group for entry in entries]),
        formula_column([entry.formula for entry in entries]),
        column("enter", "Constants", _entry),
        column("margin", "± D", _average_margin, ".2f"),
        column("eyes", "Eyes", _eyes_behind, "d"),
    ]
    if any(entry.advice for entry in entries):
        columns.append(column("advice", "Advice", lambda row: "keep yours" if row.advice == "keep" else row.advice))
    note = (
        f"Fitted for {OBJECTIVES[run.settings.objective].title}. "
        f"± D is the {level_text(run.settings.level)} that they leave on an average eye's predicted refraction."
    )
    return Table("Constants to enter", columns, note)


def _entry(entry: OptimiseResult | ColumnEstimate) -> str:
    if isinstance(entry, ColumnEstimate):
        return "see below" if entry.estimated is None else f"{entry.constant} = {entry.estimated:.2f} (estimate)"
    return constants_text(entry.formula, entry.recommended.constants) if entry.recommended else "none: see below"


def _eyes_behind(entry: OptimiseResult | ColumnEstimate) -> int:
    return entry.recommended.eyes if isinstance(entry, OptimiseResult) and entry.recommended else entry.eyes


def _average_margin(entry: OptimiseResult | ColumnEstimate) -> float | None:
    if isinstance(entry, OptimiseResult) and entry.recommended and entry.prediction_margins and not entry.drifted:
        return entry.prediction_margins["average"]
    return None


def _notes(result: OptimiseResult) -> list[str]:
    notes = [
        f"With {constants_text(result.formula, lenses.constants)}, the {lenses.eyes} lenses of {lenses.powers} "
        f"power have a mean error of {lenses.dioptres:+.2f} D."
        for lenses in result.weak_lenses
    ]
    if result.recommended and result.rounded and result.recommended.form == "one constant":
        scores = result.recommended.held_out_rms
        notes.append(
            f"Fitting {result.fit.formula.shift} alone does better on new patients (rms {scores['one constant']:.3f} "
            f"against {scores['all constants']:.3f} D), so that form is shown. "
            f"All three fit as {constants_text(result.formula, result.rounded)}."
        )
    return notes + [check.sentence for check in result.calculator_checks if not check.cause] + result.notes


def _errors(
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


def _constants(run: Optimisation) -> Table:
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


def _margins(run: Optimisation) -> Table:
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
