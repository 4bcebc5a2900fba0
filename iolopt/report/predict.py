"""The document of `predict`."""

from collections.abc import Sequence

from iolopt.analyses.cohort import group_title
from iolopt.analyses.predict import Prediction, Predictions
from iolopt.report.common import constants_text, formula_column, formula_title, group_column
from iolopt.report.document import Column, Document, Paragraph, Table, columns_of, show

FLAGS_IN_BRIEF = 10


def document(run: Predictions) -> Document:
    used = [
        Paragraph(
            f"{group_title(entry.group)}, {formula_title(entry.formula)}: "
            + " ".join([f"{constants_text(entry.formula, entry.constants)}.", *entry.notes])
        )
        for entry in run.constants
    ]
    return Document(
        "Predictions for new eyes",
        answer=[_brief(run.predictions), *_flags(run.predictions), *used],
        data=[_whole(run.predictions)],
    )


def _brief(predictions: Sequence[Prediction]) -> Table:
    column = columns_of(predictions)
    columns = [column("row", "Row", lambda eye: eye.row, "d"), column("side", "Side", lambda eye: eye.side)]
    if len({eye.file for eye in predictions}) > 1:
        columns.insert(0, column("file", "File", lambda eye: eye.file))
    columns.append(column("formula", "Formula", lambda eye: formula_title(eye.formula) + " !" * bool(eye.flags)))
    if any(eye.seq is not None for eye in predictions):
        columns += _implanted_columns(predictions)
    if any(eye.iol_power is not None for eye in predictions):
        columns += _target_columns(predictions)
        columns.append(
            column(
                "lenses",
                "Nearest lenses",
                lambda eye: ", ".join(f"{lens.iol_power:.1f} ({show(lens.seq, '+.2f')})" for lens in eye.lenses),
            )
        )
    return Table(
        "Predictions",
        columns,
        "In dioptres. Each nearest lens has its refraction in brackets; ! marks a flagged eye.",
    )


def _whole(predictions: Sequence[Prediction]) -> Table:
    column = columns_of(predictions)
    columns = [
        column("file", "File", lambda eye: eye.file),
        column("sheet", "Sheet", lambda eye: eye.sheet),
        column("row", "Row", lambda eye: eye.row, "d"),
        column("side", "Side", lambda eye: eye.side),
        group_column([eye.group for eye in predictions]),
        formula_column([eye.formula for eye in predictions]),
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
    lines = list(dict.fromkeys(f"{eye.file}, row {eye.row}: {flag}" for eye in predictions for flag in eye.flags))
    if len(lines) > FLAGS_IN_BRIEF:
        lines[FLAGS_IN_BRIEF:] = [f"{len(lines) - FLAGS_IN_BRIEF} more flags are in predictions.csv."]
    return [Paragraph(line, attention=True) for line in lines]
