"""Keep or change, drift and differences between surgeons, as sentences and tables."""

from collections.abc import Sequence

from iolopt.calibration.calibration import Band
from iolopt.calibration.differences import GroupDifference, Member
from iolopt.findings import distinct
from iolopt.findings.calibration import Allowed, ClearOffset, Drifted, OffsetFromLengths, OutOfUse
from iolopt.jobs.optimise import Optimisation
from iolopt.jobs.optimise.results import ColumnEstimate, OptimiseResult
from iolopt.report.common import formula_column, group_column, interval_text, remarks
from iolopt.report.document import Column, Paragraph, Table, columns_of
from iolopt.wording import sentence, sentences
from iolopt.wording.phrases import band_text, formula_title, group_title, level_text, some

Entry = OptimiseResult | ColumnEstimate


def lead_advice(run: Optimisation) -> list[Paragraph]:
    """One sentence for each group in use, about the formula that the clinic uses, and whether the groups differ."""
    advice = [
        Paragraph(
            f"{_whose(entry)}: {verdict.sentence}", _needs_attention(entry), headline=True, qualifies=is_urged(entry)
        )
        for entry, verdict in sorted(run.lead_verdicts(), key=lambda pair: not _clearly_wrong(pair[0]))
        if entry.calibration.in_use
    ]
    retired = distinct(found for one in run.calibrations for found in one.findings if isinstance(found, OutOfUse))
    return [
        *advice,
        *(Paragraph(sentence(finding) + " It gets no advice." * bool(run.leads)) for finding in retired),
        *(_difference(difference, any(paragraph.qualifies for paragraph in advice)) for difference in run.differences),
    ]


def shown_entries(run: Optimisation) -> list[Entry]:
    """A clinic that asks for advice has no use for the constants of what is out of use. A study may have."""
    entries: list[Entry] = [*run.results, *run.estimates, *run.untried, *run.untried_estimates]
    return [entry for entry in entries if entry.calibration.in_use or not run.leads]


def allowed_for(run: Optimisation) -> list[Paragraph]:
    """What has changed or fails, each said once. What is no news, --quiet prints only beside advice to act on."""
    groups: dict[tuple[bool, str], set[str]] = {}
    urged = {group_title(entry.group) for entry in shown_entries(run) if is_urged(entry)}
    for entry in shown_entries(run):
        for finding in entry.findings:
            if isinstance(finding, Allowed | Drifted):
                news = isinstance(finding, Drifted) or finding.is_news
                groups.setdefault((news, sentence(finding)), set()).add(group_title(entry.group))
    return [
        Paragraph(f"{some(titles)}: {text}", news, qualifies=not urged.isdisjoint(titles))
        for (news, text), titles in sorted(groups.items(), key=lambda item: not item[0][0])
    ]


def flag_paragraphs(run: Optimisation) -> list[Paragraph]:
    """What no sentence of advice has said already."""
    entries = [entry for entry in shown_entries(run) if isinstance(entry, OptimiseResult) or entry.calibration.leads]
    return remarks(((entry.group, entry.formula, _unsaid(entry)) for entry in entries), attention=True)


def estimate_paragraphs(run: Optimisation) -> list[Paragraph]:
    return [
        _estimate(entry, run.settings.level)
        for entry in shown_entries(run)
        if isinstance(entry, ColumnEstimate)
        and not entry.calibration.untried
        and (entry.shift or entry.notes or not entry.calibration.leads)
    ]


def is_urged(entry: Entry) -> bool:
    """Whether it finds the leading constants wrong, so that --quiet must print whatever qualifies that."""
    return entry.calibration.leads and entry.verdict is not None and entry.verdict.p is not None


def advice_tables(run: Optimisation) -> list[Table]:
    tables = [_verdicts(run), _estimates(run), _bands(run), _members(run), _drifts(run)]
    return [table for table in tables if len(table)]


def _whose(entry: Entry) -> str:
    return f"{group_title(entry.group)}, {formula_title(entry.formula)}"


def _needs_attention(entry: Entry) -> bool:
    verdict = entry.verdict
    return verdict is not None and (verdict.advice != "keep" or verdict.because == "lengths")


def _clearly_wrong(entry: Entry) -> bool:
    return any(isinstance(finding, ClearOffset) for finding in entry.findings)


def _unsaid(entry: Entry) -> list[str]:
    """Only the leading formula's offsets are to be acted on, and its sentence has those."""
    said = entry.calibration.reasons if entry.calibration.leads else []
    return sentences(
        finding
        for finding in entry.findings
        if finding not in said
        and not isinstance(finding, ClearOffset | OffsetFromLengths | OutOfUse | Allowed | Drifted)
    )


def _estimate(estimate: ColumnEstimate, level: float) -> Paragraph:
    parts = [estimate.verdict.sentence] if estimate.verdict and not estimate.calibration.leads else []
    if shift := estimate.shift:
        start = "" if estimate.current is None else f" from {estimate.current:g}"
        parts.append(
            f"Its mean error of {shift.dioptres:+.2f} D calls for a lens position of {shift.mm:+.2f} mm: a change of "
            f"{estimate.constant}{start} by {shift.units:+.2f} ({level_text(level)} "
            f"{interval_text(shift.units_interval, '+.2f')}). This is an estimate from the column's predictions, "
            f"which assumes {estimate.mm_per_unit:g} mm for each unit of {estimate.constant}."
        )
    return Paragraph(f"{_whose(estimate)}: {' '.join(parts + estimate.notes)}", qualifies=is_urged(estimate))


def _difference(difference: GroupDifference, urged: bool) -> Paragraph:
    means = [member.dioptres for member in difference.members]
    return Paragraph(
        f"{group_title(difference.group)}: the {len(means)} groups by {' and '.join(difference.by)} "
        f"{'differ by more' if difference.differ else 'do not differ by more'} than chance (p = {difference.p:.2g}). "
        f"With shared {formula_title(difference.formula)} constants, their mean errors span "
        f"{max(means) - min(means):.2f} D.",
        qualifies=urged and difference.differ,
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
