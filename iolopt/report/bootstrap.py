"""The document of `bootstrap`."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iolopt.calibration.calibration import Calibration
from iolopt.calibration.typical_eyes import NAMED_LENGTHS
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.jobs.bootstrap import FEWEST_FOR_PERCENTILES, Bootstrap, BootstrapResult, Resampled, Spread
from iolopt.jobs.bootstrap.resampling import METRICS as RESAMPLED_METRICS
from iolopt.report.common import METRICS, cohort_table, naming, remarks
from iolopt.report.document import Block, Column, Document, Paragraph, Section, Table, columns_of, show
from iolopt.report.methods import PREDICTION_ERROR, as_text, choice_of_eyes, fixed_constants, software
from iolopt.stats.metrics import rms
from iolopt.wording import sentences
from iolopt.wording.phrases import (
    constants_text,
    counted,
    formula_title,
    group_title,
    level_text,
    listed,
    measure_title,
)

Done = Sequence[tuple[BootstrapResult, Resampled]]

RESIDUALS_CAUTION = (
    "The residuals scheme treats all errors as alike and independent. Its intervals are too narrow where errors grow "
    "with lens power or patients have both eyes in the file; the default scheme allows for both."
)


def document(run: Bootstrap) -> Document:
    done = [(result, result.bootstrap) for result in run.results if result.bootstrap]
    level, options = level_text(run.settings.level), run.settings.bootstrap
    note = (
        f"From and To bound the {level}, over {options.resamples} resamples "
        f"{f'by {run.settings.cluster}' if run.settings.cluster else f'of {options.method}'}."
    )
    leads, in_use = _leads(run), [one.group for one in run.calibrations if one.in_use]
    shown = [result for result in run.results if result.group in in_use] or run.results
    tables: list[Block] = [_constants(done, note), _margins(done, level)]
    answer: list[Block] = [
        *(_headline(result, summary, level) for result, summary in _lead_of_each_group(done, leads) if len(leads) == 1),
        *([_lead_table(leads, level)] if len(leads) > 1 or any(one.undisclosed for one in leads) else []),
        *([Paragraph(RESIDUALS_CAUTION)] if options.method == "residuals" else []),
    ]
    alone = all(result.group == run.results[0].group for result in run.results)
    said = remarks(((result.group, result.formula, result.flags) for result in shown), attention=True)
    said += remarks(((result.group, result.formula, result.notes) for result in shown), attention=False)
    if alone:
        answer, tables = [*answer, *tables, *said], []
    else:
        lacking = [result for result in shown if result.group not in [one.group for one in leads]]
        flags = [(one.group, one.formula, sentences(one.on_constants)) for one in leads]
        flags += [(result.group, result.formula, sentences(result.fit.doubts)) for result in lacking]
        answer, tables = [*answer, *remarks(flags, attention=True, name_formulas=False)], [*tables, *said]
    details = [_correlations(done), _metrics(done), _trends(done, level), _refits(done), _predictions(done)]
    return Document(
        "How certain the constants are",
        answer=answer,
        sections=[
            Section("Every group and formula", tables),
            Section("Details", details, alone),
            Section(
                "Methods and the eyes, for a manuscript",
                [Paragraph(methods := _methods(run)), cohort_table(run.cohort)],
                alone,
            ),
        ],
        data=[_resamples(run.results)] if done else [],
        files={"methods.txt": as_text([methods])},
    )


def _methods(run: Bootstrap) -> str:
    settings, titles = run.settings, dict.fromkeys(formula_title(result.formula) for result in run.results)
    apart = f", separately for each {listed(run.cohort[0].group)}" if len(run.cohort) > 1 else ""
    if settings.bootstrap.method == "residuals":
        drawn, ends = "adding resampled errors to the fitted predictions", "the percentiles of the refits"
    else:
        paired = any(group.patients < group.eyes for group in run.cohort)
        unit = settings.cluster or ("patient" if paired else "eye")
        drawn = f"drawing with replacement, with each {unit} as the unit"
        ends = (
            "the percentiles of the refits, expanded as a t interval is beside a z interval. A constant's was no "
            f"narrower than the jackknife's{'' if settings.cluster else f' below {FEWEST_FOR_PERCENTILES} eyes'}"
        )
    undone = sum(not result.bootstrap for result in run.results)
    failed = sum(result.bootstrap.failed for result in run.results if result.bootstrap)
    parts = [
        *choice_of_eyes(run),
        PREDICTION_ERROR,
        f"The constants of {listed(titles)} were optimised for {OBJECTIVES[settings.objective].title}{apart}.",
        *fixed_constants(run),
        f"They were refitted to {settings.bootstrap.resamples} bootstrap samples, made by {drawn}.",
        f"{level_text(settings.level)}s are {ends}.",
        *([f"We left out {counted(failed, 'refit')} that failed."] if failed else []),
        *([f"Too few units left {counted(undone, 'fit')} without any resample."] if undone else []),
        software(run),
    ]
    return " ".join(parts)


def _leads(run: Bootstrap) -> list[Calibration]:
    """For each group in use: the formula that the clinic plans with, or else the one that fits best."""
    able = [one for one in run.calibrations if one.recommended and (one.leads or not one.undisclosed)]
    groups = groupby([one for one in able if one.in_use] or able, lambda one: one.group)
    return [min(own, key=lambda one: (not one.leads, float(rms(one.fit.errors)))) for _, own in groups]


def _lead_of_each_group(done: Done, leads: Sequence[Calibration]) -> Done:
    return [pair for pair in done if any(pair[0].fit is one.fit for one in leads)]


def _lead_table(leads: Sequence[Calibration], level: str) -> Table:
    chosen = [(one, one.recommended) for one in leads if one.recommended]
    column = columns_of(chosen)
    columns = [
        *naming(leads),
        column("best", "Best constants", lambda row: constants_text(row[0].formula, row[1].constants, 2)),
        column("margin", "± D", lambda row: row[1].margin, ".2f"),
        column("eyes", "Eyes", lambda row: row[1].eyes, "d"),
    ]
    note = (
        f"± D is the {level} that they leave on an average eye's predicted refraction, as in optimise, which says "
        "whether to change to them. The resamples are of each group's own eyes, and of the published formulas."
    )
    return Table("How sure each lens's constants are", columns, note, cards=True)


def _headline(result: BootstrapResult, summary: Resampled, level: str) -> Paragraph:
    chosen = result.recommended
    assert chosen is not None
    short, average, long = (_half_width(summary, name) for name in NAMED_LENGTHS)
    if chosen.constants == result.rounded:
        sure = (
            f"{average:.2f} D ({level}), a short eye's to within {short:.2f} D and a long eye's to within {long:.2f} D."
        )
    else:
        sure = (
            f"{show(chosen.margin, '.2f')} D ({level}). The tables are of every constant fitted to all "
            f"{result.eyes} eyes."
        )
    return Paragraph(
        f"{group_title(result.group)}, {formula_title(result.formula)}: on {chosen.eyes} eyes, "
        f"{constants_text(result.formula, chosen.constants)} fix an average eye's predicted refraction to within "
        f"{sure} Each eye's own error comes on top of that.",
        headline=True,
    )


def _half_width(summary: Resampled, length: str) -> float:
    low, high = summary.predictions[length].interval
    return (high - low) / 2


def _spread_columns(spreads: Sequence[Spread]) -> list[Column]:
    column = columns_of(spreads)
    return [
        column("mean", "Mean", lambda row: row.mean, ".4f"),
        column("median", "Median", lambda row: row.median, ".4f"),
        column("sd", "SD", lambda row: row.sd, ".4f"),
        *_ends([spread.interval for spread in spreads], ".4f"),
    ]


def _ends(intervals: Sequence[tuple[float, float]], style: str) -> list[Column]:
    column = columns_of(intervals)
    return [column("low", "From", lambda ends: ends[0], style), column("high", "To", lambda ends: ends[1], style)]


def _constants(done: Done, note: str) -> Table:
    rows = [(result, *item) for result, summary in done for item in summary.constants.items()]
    names = [name if result.rounded else f"{name} (flagged)" for result, name, _ in rows]
    columns = [
        *naming([row[0] for row in rows]),
        Column("constant", "Constant", names),
        *_spread_columns([row[2] for row in rows]),
    ]
    return Table("The resampled constants", columns, note, "constants")


def _margins(done: Done, level: str) -> Table:
    columns = naming([result for result, _ in done]) + [
        Column(name, f"{name.title()} ({length:g} mm)", [_half_width(summary, name) for _, summary in done], ".3f")
        for name, length in NAMED_LENGTHS.items()
    ]
    note = f"± dioptres ({level}), from the constants alone. A single eye's own error is far larger."
    return Table("How sure the predictions are", columns, note)


def _predictions(done: Done) -> Table:
    rows = [(result, margin) for result, summary in done for margin in summary.predictions.values()]
    column = columns_of(margin for _, margin in rows)
    columns = [
        *naming([result for result, _ in rows]),
        column("al", "AL (mm)", lambda row: row.al, ".1f"),
        column("sd", "SD", lambda row: row.sd, ".3f"),
        *_ends([margin.interval for _, margin in rows], "+.3f"),
        column("beyond_the_data", "Beyond the data", lambda row: "yes" if row.beyond_the_data else "no"),
    ]
    return Table("Predicted refraction about the full fit's (D)", columns, name="predictions")


def _correlations(done: Done) -> Table:
    rows = [(result, *item) for result, summary in done for item in summary.correlations.items()]
    column = columns_of(rows)
    columns = [
        *naming([row[0] for row in rows]),
        column("constants", "Constants", lambda row: row[1]),
        column("correlation", "Correlation", lambda row: row[2], "+.3f"),
    ]
    note = "Strongly correlated constants make up for each other. Enter a triplet whole, never one of its constants."
    return Table("Correlations within a triplet", columns, note, "correlations")


def _metrics(done: Done) -> Table:
    rows = [(result, *item) for result, summary in done for item in summary.metrics.items()]
    names = Column("metric", "Error", [METRICS[name][0] for _, name, _ in rows])
    columns = [*naming([row[0] for row in rows]), names, *_spread_columns([row[2] for row in rows])]
    return Table("Errors of the original eyes with each resample's constants (D)", columns, name="metrics")


def _trends(done: Done, level: str) -> Table:
    rows = [(result, *item) for result, summary in done for item in summary.trends.items()]
    column = columns_of(rows)
    columns = [
        *naming([row[0] for row in rows]),
        column("measure", "Against", lambda row: measure_title(row[1])),
        column("intercept", "Intercept (D)", lambda row: row[2].intercept, "+.3f"),
        column("slope", "Slope", lambda row: row[2].slope, "+.4f"),
        *_ends([row[2].interval for row in rows], "+.4f"),
    ]
    note = f"The slope is in dioptres for each unit. Its {level} includes the sampling of eyes."
    return Table("Trends of the error", columns, note, "trends")


def _refits(done: Done) -> Table:
    column = columns_of(summary for _, summary in done)
    columns = [
        *naming([result for result, _ in done]),
        column("resamples", "Resamples", lambda row: row.resamples, "d"),
        column("failed", "Failed", lambda row: row.failed, "d"),
        column("on_bound", "Ended on a bound", lambda row: row.on_bound, "d"),
    ]
    return Table("The refits", columns, name="refits")


def _resamples(results: Sequence[BootstrapResult]) -> Table:
    """One row for each resample, with a column for each constant of any formula."""
    drawn = [(result, result.resamples) for result in results if result.resamples]
    size = len(drawn[0][1].converged)
    columns = [
        Column(whose.key, whose.label, np.repeat(np.array(whose.values, dtype=object), size))
        for whose in naming([result for result, _ in drawn])
    ]
    converged = np.concatenate([resamples.converged for _, resamples in drawn])
    columns += [
        Column("resample", "Resample", np.tile(np.arange(size) + 1, len(drawn)), "d"),
        Column("converged", "Converged", converged.astype(int), "d"),
    ]
    by_name = [dict(zip(result.fit.formula.constant_names, own.constants.T, strict=True)) for result, own in drawn]
    for name in dict.fromkeys(name for values in by_name for name in values):
        columns.append(
            Column(name, name, np.concatenate([own.get(name, np.full(size, np.nan)) for own in by_name]), ".4f")
        )
    summaries = np.vstack([resamples.metrics for _, resamples in drawn])
    for name, values in zip(RESAMPLED_METRICS, summaries.T, strict=True):
        columns.append(Column(f"error_{name}", f"{METRICS[name][0]} error", values, ".4f"))
    return Table("Each resample", columns, name="resamples")
