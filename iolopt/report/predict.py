"""The document of `predict`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from typing import Any

from iolopt.findings import Note
from iolopt.findings.jobs import OutsideRange
from iolopt.formulas import CLINIC
from iolopt.in_parts import Mapped
from iolopt.intake.ledger import BY_REQUEST, OUTSIDE_DATES, REPEATED, Ledger
from iolopt.jobs.predict import Predictions
from iolopt.jobs.predict.results import ConstantsUsed, Lens, Prediction
from iolopt.names import named_rows
from iolopt.report.common import interval_text, remarks
from iolopt.report.document import Block, Column, Document, Paragraph, Section, Table, columns_of, show
from iolopt.report.elp_ml.rows import ARM_TITLES
from iolopt.wording.phrases import constants_text, formula_title, group_title, level_text, listed

# More eyes than this get one line each, and the page has the first of them in full.
EYES_IN_FULL, EYES_ON_PAGE, EYES_IN_BRIEF = 10, 100, 5000
FLAGS_IN_BRIEF = 10
UNREMARKABLE = (BY_REQUEST, OUTSIDE_DATES, REPEATED)

# One eye's predictions, with the one to follow first.
Plan = list[Prediction]


@dataclass
class LeadCount:
    """Of the predictions to follow, which may be too many to hold."""

    eyes: int = 0
    refined: int = 0
    flagged: int = 0
    first_flagged: list[Prediction] = field(default_factory=list)

    @classmethod
    def of(cls, leads: Iterable[Prediction]) -> "LeadCount":
        tally = cls()
        for lead in leads:
            tally.eyes += 1
            tally.refined += lead.first_eye is not None
            tally.flagged += _flagged(lead)
            if _flagged(lead) and tally.flagged <= FLAGS_IN_BRIEF:
                tally.first_flagged.append(lead)
        return tally


def document(run: Predictions) -> Document:
    by_eye = groupby(run.predictions, lambda eye: (eye.file, eye.sheet, eye.row, eye.side))
    every = (sorted(own, key=lambda eye: not eye.follow) for _, own in by_eye)
    plans = list(islice(every, EYES_IN_BRIEF))
    tally = LeadCount.of(plan[0] for plan in chain(plans, every))
    in_full = [block for plan in plans[:EYES_ON_PAGE] for block in _plan(plan, run.settings.level)]
    few = len(plans) <= EYES_IN_FULL
    earlier = remarks(((entry.group, entry.formula, entry.flags) for entry in run.constants), attention=True)
    return Document(
        "Predictions for new eyes",
        answer=[
            *(in_full if few else _brief(plans, tally, run.settings.level)),
            *_refusals(run.data),
            *(Paragraph(f"From the earlier run. {remark.text}", attention=True) for remark in earlier),
            *_sources(run, tally.refined),
        ],
        sections=[] if few else [Section("Each eye in full", in_full)],
        data=[_whole(run.predictions)],
    )


def _plan(plan: Plan, level: float) -> Iterator[Block]:
    lead, others = plan[0], plan[1:]
    title, chosen = formula_title(lead.formula), _chosen(lead)
    eye = ", ".join(filter(None, (_place(lead), group_title(lead.group) if lead.group else "")))
    said = [f"{chosen.iol_power:.2f} D gives {show(chosen.seq, '+.2f')}"] if lead.seq is not None and chosen else []
    if lead.lenses:
        nearest = lead.lenses[0]
        said.append(f"for {show(lead.target, '+.2f')}, {nearest.iol_power:.1f} D gives {show(nearest.seq, '+.2f')}")
    yield Paragraph(f"{eye}. {title}: {'; '.join(said)}.{' Read the flags below.' * _flagged(lead)}", headline=True)
    yield _lenses(lead, level)
    if others:
        columns = [Column("formula", "Formula", [formula_title(it.formula) + " !" * _flagged(it) for it in others])]
        yield Table("The other formulas", [*columns, *_answer_columns(others, level)])
    yield from _flags(plan)


def _lenses(lead: Prediction, level: float) -> Table:
    marks = {lens.iol_power: "nearest" for lens in lead.lenses[:1]}
    lenses = {lens.iol_power: lens for lens in (*lead.lenses, *lead.further)}
    if lead.seq is not None and (own := _chosen(lead)):
        lenses[own.iol_power] = own
        marks[own.iol_power] = ", ".join(filter(None, (marks.get(own.iol_power), "the file's")))
    column = columns_of(lenses[power] for power in sorted(lenses, reverse=True))
    columns = [
        column("lens", "Lens", lambda lens: lens.iol_power, ".2f"),
        column("seq", "Refraction", lambda lens: lens.seq, "+.2f"),
    ]
    note = f"The exact power is {lead.iol_power:.2f} D. " if lead.iol_power is not None else ""
    if lead.interval:
        columns.append(column("interval", level_text(level), lambda lens: interval_text(lens.interval, "+.2f"), "s"))
    if first := lead.first_eye:
        columns.append(
            column("plain", "Without the first eye", lambda lens: lens.seq - first.share * first.error, "+.2f")
        )
        note += (
            f"The first eye ({first.file}, row {first.row}) ended {show(first.error, '+.2f')} D from what this formula "
            f"gives for it. {100 * first.share:.0f} % of that, {show(first.share * first.error, '+.2f')} D, is added."
        )
    columns.append(column("mark", "", lambda lens: marks.get(lens.iol_power, "")))
    return Table(formula_title(lead.formula), columns, note.strip())


def _chosen(eye: Prediction) -> Lens | None:
    """The lens that the eye's interval is for."""
    if eye.implanted is not None and eye.seq is not None:
        return Lens(eye.implanted, eye.seq, eye.interval)
    return eye.lenses[0] if eye.lenses else None


def _answer_columns(predictions: Sequence[Prediction], level: float) -> list[Column]:
    """For the target where there is one, and else for the file's lens."""
    column = columns_of(predictions)
    lens = columns_of(eye.lenses[0] if eye.lenses else _chosen(eye) for eye in predictions)
    columns = [
        column("exact", "Exact", lambda eye: eye.iol_power, ".2f"),
        lens("lens", "Lens", lambda own: own and own.iol_power, ".2f"),
        lens("seq", "Refraction", lambda own: own and own.seq, "+.2f"),
        lens("interval", level_text(level), lambda own: own and interval_text(own.interval, "+.2f"), "s"),
        column("own", "With the file's lens", lambda eye: eye.seq if eye.lenses else None, "+.2f"),
    ]
    return [own for own in columns if any(value is not None for value in own.values)]


def _brief(plans: Sequence[Plan], tally: LeadCount, level: float) -> list[Block]:
    leads = [plan[0] for plan in plans]
    column = columns_of(leads)
    places = [column("file", "File", lambda eye: eye.file), column("sheet", "Sheet", lambda eye: eye.sheet)]
    columns = [
        *(place for place in places if len(set(place.values)) > 1),
        column("row", "Row", lambda eye: eye.row, "d"),
        column("side", "Side", lambda eye: eye.side),
        column("formula", "Formula", lambda eye: formula_title(eye.formula) + " !" * _flagged(eye)),
        *_answer_columns(leads, level),
    ]
    note = "In dioptres; ! marks a flagged eye. predictions.csv has every formula."
    which = "Each eye" if tally.eyes == len(leads) else f"The first {len(leads):,} of {tally.eyes:,} eyes"
    blocks: list[Block] = [Table(f"{which} by the formula to follow", columns, note, cards=True)]
    blocks += [Paragraph(f"{_place(eye)}: {' '.join(eye.flags)}", attention=True) for eye in tally.first_flagged]
    if tally.flagged > FLAGS_IN_BRIEF:
        more = f"{tally.flagged - FLAGS_IN_BRIEF} more eyes are flagged in predictions.csv."
        blocks.append(Paragraph(more, attention=True))
    return blocks


def _flags(plan: Plan) -> Iterator[Paragraph]:
    """Each once. One that is not on the formula to follow names those that it is on."""
    formulas = defaultdict(list)
    beyond = {it.measure for it in plan[0].findings if isinstance(it, OutsideRange)}
    for eye in plan:
        for finding, flag in zip(eye.findings, eye.flags, strict=True):
            if flag in plan[0].flags or not (isinstance(finding, OutsideRange) and finding.measure in beyond):
                formulas[flag, not isinstance(finding, Note)].append(formula_title(eye.formula))
    for (flag, attention), titles in formulas.items():
        named = "" if flag in plan[0].flags or titles[0] in flag else f" ({listed(titles)})"
        yield Paragraph(f"{_place(plan[0])}{named}: {flag}", attention)


def _flagged(eye: Prediction) -> bool:
    return not all(isinstance(finding, Note) for finding in eye.findings)


def _place(eye: Prediction) -> str:
    return ", ".join(filter(None, (eye.file, eye.sheet, f"row {eye.row}", eye.side)))


def _sources(run: Predictions, refined: int) -> Iterator[Paragraph]:
    for _, own in groupby(run.constants, lambda entry: entry.group):
        entries = list(own)
        yield Paragraph(f"{group_title(entries[0].group)}. {' '.join(map(_used, entries))}")
    yield from remarks(((entry.group, entry.formula, entry.notes) for entry in run.constants), attention=False)
    if run.past:
        yield Paragraph(f"Past eyes used: {run.past.used} of {run.past.rows}. Refined by a first eye: {refined}.")
        yield from (Paragraph(f"In the past eyes: {warning}", attention=True) for warning in run.past.warnings)


def _used(entry: ConstantsUsed) -> str:
    constants = "learned from past eyes" if entry.formula == CLINIC else constants_text(entry.formula, entry.constants)
    if entry.arm != "original":
        constants = f"the learned lens position ({ARM_TITLES[entry.arm]} arm), on {constants}"
    return f"{formula_title(entry.formula)}: {constants}."


def _refusals(ledger: Ledger) -> list[Paragraph]:
    """An eye that is awaiting surgery must not drop out unnoticed."""
    refused = defaultdict(list)
    for eye in (eye for eye in ledger.excluded if eye.cause not in UNREMARKABLE):
        refused[eye.file, eye.reason, *(eye.formulas or ())].append(eye.row)
    return [
        Paragraph(
            f"No prediction for {len(rows)} {'eye' if len(rows) == 1 else 'eyes'}"
            f"{' with ' * bool(formulas)}{', '.join(map(formula_title, formulas))}: {reason}. "
            f"See {file}, {named_rows(sorted(set(rows)))}.",
            attention=True,
        )
        for (file, reason, *formulas), rows in sorted(refused.items(), key=lambda item: -len(item[1]))[:FLAGS_IN_BRIEF]
    ]


def _whole(predictions: Sequence[Prediction]) -> Table:
    def columns_from(rows: Sequence[Any]) -> Callable[..., Column]:
        return lambda key, label, get, style=None: Column(key, label, Mapped(get, rows), style)

    def lenses(rank: int) -> Mapped:
        return Mapped(lambda eye: eye.lenses[rank] if eye.lenses else None, predictions)

    column = columns_from(predictions)
    columns = [
        column("file", "File", lambda eye: eye.file),
        column("sheet", "Sheet", lambda eye: eye.sheet),
        column("row", "Row", lambda eye: eye.row, "d"),
        column("side", "Side", lambda eye: eye.side),
        column("group", "Group", lambda eye: group_title(eye.group)),
        column("formula", "Formula", lambda eye: formula_title(eye.formula)),
        column("arm", "Arm", lambda eye: eye.arm),
        column("implanted", "Lens", lambda eye: eye.implanted, ".2f"),
        column("seq", "SEQ", lambda eye: eye.seq, "+.2f"),
        column("target", "Target", lambda eye: eye.target, "+.2f"),
        column("iol_power", "Exact", lambda eye: eye.iol_power, ".2f"),
    ]
    for index, rank in enumerate(("nearest", "next")):
        lens = columns_from(lenses(index))
        columns += [
            lens(f"{rank}_lens", f"{rank.title()} lens", lambda lens: lens and lens.iol_power, ".1f"),
            lens(f"{rank}_lens_seq", "Its refraction", lambda lens: lens and lens.seq, "+.2f"),
        ]
    plain = columns_from(Mapped(lambda eye: eye.unrefined, predictions))
    columns += [
        column("flags", "Flags", lambda eye: " ".join(eye.flags)),
        column("follow", "To follow", lambda eye: "yes" if eye.follow else "no"),
        column("low", "Interval from", lambda eye: eye.interval and eye.interval[0], "+.2f"),
        column("high", "Interval to", lambda eye: eye.interval and eye.interval[1], "+.2f"),
        plain("unrefined_seq", "SEQ without the first eye", lambda own: own and own.seq, "+.2f"),
        plain("unrefined_iol_power", "Exact without the first eye", lambda own: own and own.iol_power, ".2f"),
    ]
    return Table("Predictions", columns, name="predictions")
