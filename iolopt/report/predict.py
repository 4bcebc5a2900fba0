"""The document of `predict`."""

from collections import Counter
from collections.abc import Sequence

from iolopt.intake.ledger import BY_REQUEST, OUTSIDE_DATES, REPEATED, Ledger
from iolopt.jobs.predict import ConstantsUsed, Prediction, Predictions
from iolopt.report.common import formula_column, group_column
from iolopt.report.document import Column, Document, Paragraph, Table, columns_of, show
from iolopt.report.elp_ml.rows import ARM_TITLES
from iolopt.wording.phrases import constants_text, formula_title, group_title

FLAGS_IN_BRIEF = 10
UNREMARKABLE = (BY_REQUEST, OUTSIDE_DATES, REPEATED)


def document(run: Predictions) -> Document:
    earlier_flags = dict.fromkeys(
        f"From the earlier run, on {group_title(entry.group)}: {flag}"
        for entry in run.constants
        for flag in entry.flags
    )
    return Document(
        "Predictions for new eyes",
        answer=[
            *_brief(run.predictions),
            *_refusals(run.data),
            *_flags(run.predictions),
            *(Paragraph(flag, attention=True) for flag in earlier_flags),
            *map(_used, run.constants),
        ],
        data=[_whole(run.predictions)],
    )


def _used(entry: ConstantsUsed) -> Paragraph:
    constants = constants_text(entry.formula, entry.constants)
    if entry.arm != "original":
        constants = f"the learned lens position ({ARM_TITLES[entry.arm]} arm), on {constants}"
    title = f"{group_title(entry.group)}, {formula_title(entry.formula)}"
    return Paragraph(" ".join([f"{title}: {constants}.", *entry.notes]))


def _refusals(ledger: Ledger) -> list[Paragraph]:
    """An eye that is awaiting surgery must not drop out unnoticed."""
    counts = Counter((eye.reason, *(eye.formulas or ())) for eye in ledger.excluded if eye.cause not in UNREMARKABLE)
    return [
        Paragraph(
            f"No prediction for {count} {'eye' if count == 1 else 'eyes'}"
            f"{' with ' * bool(formulas)}{', '.join(map(formula_title, formulas))}: {reason}.",
            attention=True,
        )
        for (reason, *formulas), count in counts.most_common(FLAGS_IN_BRIEF)
    ]


def _brief(predictions: Sequence[Prediction]) -> list[Table]:
    """Two tables, since one would be folded on a terminal, and a folded lens power is easy to misread."""
    tables = []
    if planned := [eye for eye in predictions if eye.iol_power is not None]:
        lenses = [
            ", ".join(f"{lens.iol_power:.1f} ({show(lens.seq, '+.2f')})" for lens in eye.lenses) for eye in planned
        ]
        columns = [*_eye_columns(planned), *_target_columns(planned), Column("lenses", "Nearest lenses", lenses)]
        note = "In dioptres. Each nearest lens has its refraction in brackets; ! marks a flagged eye."
        tables.append(Table("Lens power for the target", columns, note))
    if implanted := [eye for eye in predictions if eye.seq is not None]:
        columns = [*_eye_columns(implanted), *_implanted_columns(implanted)]
        tables.append(Table("Refraction with the file's lens", columns, "In dioptres; ! marks a flagged eye."))
    return tables


def _eye_columns(predictions: Sequence[Prediction]) -> list[Column]:
    column = columns_of(predictions)
    places = [column("file", "File", lambda eye: eye.file), column("sheet", "Sheet", lambda eye: eye.sheet)]
    return [
        *(place for place in places if len(set(place.values)) > 1),
        column("row", "Row", lambda eye: eye.row, "d"),
        column("side", "Side", lambda eye: eye.side),
        column("formula", "Formula", lambda eye: formula_title(eye.formula) + " !" * bool(eye.flags)),
    ]


def _whole(predictions: Sequence[Prediction]) -> Table:
    column = columns_of(predictions)
    columns = [
        column("file", "File", lambda eye: eye.file),
        column("sheet", "Sheet", lambda eye: eye.sheet),
        column("row", "Row", lambda eye: eye.row, "d"),
        column("side", "Side", lambda eye: eye.side),
        group_column([eye.group for eye in predictions]),
        formula_column([eye.formula for eye in predictions]),
        column("arm", "Arm", lambda eye: eye.arm),
        *_implanted_columns(predictions),
        *_target_columns(predictions),
    ]
    for index, rank in enumerate(("nearest", "next")):
        lens = columns_of(eye.lenses[index] if eye.lenses else None for eye in predictions)
        columns += [
            lens(f"{rank}_lens", f"{rank.title()} lens", lambda lens: lens and lens.iol_power, ".1f"),
            lens(f"{rank}_lens_seq", "Its refraction", lambda lens: lens and lens.seq, "+.2f"),
        ]
    columns.append(column("flags", "Flags", lambda eye: " ".join(eye.flags)))
    return Table("Predictions", columns, name="predictions")


def _implanted_columns(predictions: Sequence[Prediction]) -> list[Column]:
    column = columns_of(predictions)
    return [
        column("implanted", "Lens", lambda eye: eye.implanted, ".2f"),
        column("seq", "SEQ", lambda eye: eye.seq, "+.2f"),
    ]


def _target_columns(predictions: Sequence[Prediction]) -> list[Column]:
    column = columns_of(predictions)
    return [
        column("target", "Target", lambda eye: eye.target, "+.2f"),
        column("iol_power", "Exact", lambda eye: eye.iol_power, ".2f"),
    ]


def _flags(predictions: Sequence[Prediction]) -> list[Paragraph]:
    by_eye: dict[str, dict[str, None]] = {}
    for eye in predictions:
        if eye.flags:
            place = ", ".join(filter(None, (eye.file, eye.sheet, f"row {eye.row}", eye.side)))
            by_eye.setdefault(place, {}).update(dict.fromkeys(eye.flags))
    lines = [f"{place}: {' '.join(flags)}" for place, flags in by_eye.items()]
    if len(lines) > FLAGS_IN_BRIEF:
        lines[FLAGS_IN_BRIEF:] = [f"{len(lines) - FLAGS_IN_BRIEF} more eyes are flagged in predictions.csv."]
    return [Paragraph(line, attention=True) for line in lines]
