"""Keep or change, drift and differences between surgeons, as sentences and tables."""

from iolopt.calibration.differences import GroupDifference
from iolopt.calibration.undisclosed import ColumnEstimate
from iolopt.cohort.load import group_title
from iolopt.jobs.optimise import Optimisation
from iolopt.report.common import formula_column, formula_title, group_column, interval_text, level_text
from iolopt.report.document import Paragraph, Table, columns_of


def lead_advice(run: Optimisation) -> list[Paragraph]:
    """One sentence for each group, about the formula that the clinic uses, and whether the groups differ."""
    advice = [
        Paragraph(
            f"{group_title(entry.group)}, {formula_title(entry.formula)}: {verdict.sentence}",
            verdict.advice == "change",
            headline=True,
        )
        for entry, verdict in run.lead_verdicts()
    ]
    return advice + [_difference(difference) for difference in run.differences]


def estimate_paragraphs(run: Optimisation) -> list[Paragraph]:
    leading = [entry for entry, _ in run.lead_verdicts()]
    return [
        _estimate(estimate, estimate in leading, run.settings.level)
        for estimate in run.estimates
        if estimate.shift or estimate not in leading
    ]


def advice_tables(run: Optimisation) -> list[Table]:
    tables = [_verdicts(run), _estimates(run), _members(run), _drifts(run)]
    return [table for table in tables if len(table)]


def _estimate(estimate: ColumnEstimate, leads: bool, level: float) -> Paragraph:
    parts = [] if leads else [estimate.verdict.sentence]
    if shift := estimate.shift:
        parts.append(
            f"Its mean error of {shift.dioptres:+.2f} D calls for a lens position of {shift.mm:+.2f} mm: a change of "
            f"{estimate.constant} by {shift.units:+.2f} ({level_text(level)} "
            f"{interval_text(shift.units_interval, '+.2f')}). This is an estimate from the column's predictions, "
            f"which assumes {estimate.mm_per_unit:g} mm for each unit of {estimate.constant}."
        )
    return Paragraph(f"{group_title(estimate.group)}, {estimate.formula}: {' '.join(parts + estimate.notes)}")


def _difference(difference: GroupDifference) -> Paragraph:
    means = [member.dioptres for member in difference.members]
    return Paragraph(
        f"{group_title(difference.group)}: the {len(means)} groups by {' and '.join(difference.by)} "
        f"{'differ by more' if difference.differ else 'do not differ by more'} than chance (p = {difference.p:.2g}). "
        f"With shared {formula_title(difference.formula)} constants, their mean errors span "
        f"{max(means) - min(means):.2f} D."
    )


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


def _members(run: Optimisation) -> Table:
    members = [member for difference in run.differences for member in difference.members]
    column = columns_of(members)
    columns = [
        group_column([member.group for member in members]),
        column("eyes", "Eyes", lambda row: row.eyes, "d"),
        column("mean_error", "Mean error (D)", lambda row: row.dioptres, "+.2f"),
        column("low", "From", lambda row: row.interval[0], "+.2f"),
        column("high", "To", lambda row: row.interval[1], "+.2f"),
    ]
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
