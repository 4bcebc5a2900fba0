"""The document of `optimise`."""

from collections.abc import Iterable, Iterator, Sequence

from iolopt.audience import option
from iolopt.calibration.typical_eyes import NAMED_LENGTHS
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.jobs.optimise import Optimisation
from iolopt.jobs.optimise.results import OptimiseResult
from iolopt.report.advice import (
    Entry,
    advice_tables,
    allowed_for,
    estimate_paragraphs,
    flag_paragraphs,
    is_urged,
    lead_advice,
    shown_entries,
)
from iolopt.report.common import (
    ERROR_SIGN,
    METRICS,
    cohort_table,
    formula_column,
    group_column,
    metric_columns,
    remarks,
)
from iolopt.report.document import Column, Document, Paragraph, Table, columns_of
from iolopt.report.each_eye import each_eye
from iolopt.stats.metrics import LIMITS
from iolopt.wording.phrases import constants_text, lengths_text, level_text


def document(run: Optimisation) -> Document:
    results = run.results
    shown = [entry for entry in shown_entries(run) if isinstance(entry, OptimiseResult)]
    return Document(
        "Optimised lens constants",
        answer=[
            *lead_advice(run),
            *allowed_for(run),
            _constants_to_enter(run),
            *flag_paragraphs(run),
            *estimate_paragraphs(run),
            *remarks(_notes(result for result in shown if is_urged(result)), attention=False, qualifies=True),
            *remarks(_notes(result for result in shown if not is_urged(result)), attention=False),
            *(
                []
                if run.leads
                else [
                    Paragraph(f"To hear whether to keep or change, give the constants in use with {option('current')}.")
                ]
            ),
            _errors(results, ("mean", "sd", "mae", "medae", "rms"), (0.25, 0.5, 1)),
        ],
        evidence=[*advice_tables(run), _constants(run), _margins(run), cohort_table(run.cohort)],
        data=[_errors(results, tuple(METRICS), LIMITS, "metrics"), each_eye(results)],
    )


def _constants_to_enter(run: Optimisation) -> Table:
    order = {tuple(description.group.values()): place for place, description in enumerate(run.cohort)}
    entries = sorted(shown_entries(run), key=lambda entry: order.setdefault(tuple(entry.group.values()), len(order)))
    column = columns_of(entries)
    columns = [
        group_column([entry.group for entry in entries]),
        formula_column([entry.formula for entry in entries]),
        column("enter", "Constants", _entry),
        column("margin", "± D", lambda row: row.recommended and row.recommended.margin, ".2f"),
        column("eyes", "Eyes", lambda row: (row.recommended or row).eyes, "d"),
    ]
    if any(entry.advice for entry in entries):
        columns.append(column("advice", "Advice", lambda row: "keep yours" if row.advice == "keep" else row.advice))
    note = (
        f"Fitted for {OBJECTIVES[run.settings.objective].title}. "
        f"± D is the {level_text(run.settings.level)} that they leave on an average eye's predicted refraction."
    )
    return Table("Constants to enter", columns, note)


def _entry(entry: Entry) -> str:
    if not entry.recommended:
        return "none: see below"
    lengths, undisclosed = entry.recommended.lengths, entry.calibration.undisclosed
    text = constants_text(entry.formula, entry.recommended.constants, 2 if undisclosed else 4)
    return text + (" (estimate)" if undisclosed else "") + (f", for {lengths_text(*lengths)}" if lengths else "")


def _notes(results: Iterable[OptimiseResult]) -> Iterator[tuple[dict[str, str], str, list[str]]]:
    for result in results:
        offsets = [
            f"With {constants_text(result.formula, lenses.constants)}, the {lenses.eyes} lenses of {lenses.powers} "
            f"power have a mean error of {lenses.dioptres:+.2f} D."
            for lenses in result.weak_lenses
        ]
        yield result.group, result.formula, offsets + result.notes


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
