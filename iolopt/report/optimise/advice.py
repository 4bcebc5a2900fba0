"""The tables behind keep or change, drift and differences between groups."""

from collections.abc import Sequence

from iolopt.calibration.calibration import Band
from iolopt.calibration.differences import Member
from iolopt.jobs.optimise import Optimisation
from iolopt.report.common import formula_column, group_column
from iolopt.report.document import Column, Table, columns_of
from iolopt.wording.phrases import band_text, level_text


def advice_tables(run: Optimisation) -> list[Table]:
    tables = [_verdicts(run), _estimates(run), _bands(run), _members(run), _drifts(run)]
    return [table for table in tables if len(table)]


def _verdicts(run: Optimisation) -> Table:
    rows = run.verdicts()
    column = columns_of(verdict for _, verdict in rows)
    columns = [
        group_column([entry.group for entry, _ in rows]),
        formula_column([entry.formula for entry, _ in rows]),
        column("advice", "Advice", lambda row: row.advice),
        column("offset", "Offset", lambda row: row.offset and row.offset.dioptres, "+.2f"),
        column("low", "From", lambda row: row.offset and row.offset.interval[0], "+.2f"),
        column("high", "To", lambda row: row.offset and row.offset.interval[1], "+.2f"),
        column("mae_now", "MAE now", lambda row: row.gain and row.gain.mae_now, ".3f"),
        column("mae_new", "MAE if changed", lambda row: row.gain and row.gain.mae_new, ".3f"),
        column("eyes_needed", "Eyes needed", lambda row: row.eyes_needed, "d"),
    ]
    note = (
        f"The offset is the mean error with today's constants, in dioptres, with its {level_text(run.settings.level)}. "
        f"Eyes needed: to know it within {run.settings.advice.precision:g} D. Follow the formula that you use; "
        "among several, one will often say change by chance."
    )
    return Table("Keep or change", columns, note, "advice")


def _estimates(run: Optimisation) -> Table:
    column = columns_of(run.estimates)
    columns = [
        group_column([estimate.group for estimate in run.estimates]),
        column("column", "Column", lambda row: row.formula),
        column("constant", "Constant", lambda row: row.constant),
        column("current", "Current", lambda row: row.current, ".2f"),
        column("estimated", "Estimate", lambda row: row.estimated, ".2f"),
        column("shift_dioptres", "Shift (D)", lambda row: row.shift and row.shift.dioptres, "+.2f"),
        column("shift_mm", "Shift (mm)", lambda row: row.shift and row.shift.mm, "+.3f"),
        column("low_mm", "From", lambda row: row.shift and row.shift.mm_interval[0], "+.3f"),
        column("high_mm", "To", lambda row: row.shift and row.shift.mm_interval[1], "+.3f"),
        column("mm_per_unit", "mm per unit", lambda row: row.mm_per_unit, ".3f"),
    ]
    return Table("Estimates for undisclosed formulas", columns, name="estimates")


def _bands(run: Optimisation) -> Table:
    column = columns_of(run.bands)
    columns = [
        group_column([band.group for band in run.bands]),
        formula_column([band.formula for band in run.bands]),
        column("band", "Eyes with", lambda row: band_text(row.measure, row.low, row.high)),
        *_mean_error_columns(run.bands),
    ]
    note = f"With the advised constants. From and To bound the {level_text(run.settings.level)}."
    return Table("Where the formula holds", columns, note, "bands")


def _mean_error_columns(rows: Sequence[Band | Member]) -> list[Column]:
    column = columns_of(rows)
    return [
        column("eyes", "Eyes", lambda row: row.eyes, "d"),
        column("mean_error", "Mean error (D)", lambda row: row.dioptres, "+.2f"),
        column("low", "From", lambda row: row.interval[0], "+.2f"),
        column("high", "To", lambda row: row.interval[1], "+.2f"),
    ]


def _members(run: Optimisation) -> Table:
    members = [member for difference in run.differences for member in difference.members]
    columns = [group_column([member.group for member in members]), *_mean_error_columns(members)]
    return Table("Each group with the shared constants", columns, name="differences")


def _drifts(run: Optimisation) -> Table:
    column = columns_of(run.drift)
    columns = [
        group_column([drift.group for drift in run.drift]),
        formula_column([drift.formula for drift in run.drift]),
        column("found", "Drift", lambda row: "found" if row.found else "none found"),
        column("p", "p", lambda row: row.p, ".2g"),
        column("since", "Since about", lambda row: str(row.since) if row.found else None),
        column("dioptres", "Shift (D)", lambda row: row.dioptres if row.found else None, "+.2f"),
    ]
    return Table("Drift over time", columns, name="drift")
