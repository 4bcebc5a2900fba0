"""Whether to plan with the clinic's own formula, and the evidence."""

from collections.abc import Sequence

from iolopt.formulas import CLINIC
from iolopt.jobs.elp_ml import Learning
from iolopt.jobs.elp_ml.clinic import ClinicTrial, Rival
from iolopt.report.common import ERROR_SIGN, group_column, interval_text, metric_columns
from iolopt.report.document import Block, Column, Paragraph, Table, columns_of
from iolopt.wording.phrases import formula_title, group_title, level_text, listed

MOST_NAMED = 6


def clinic_answer(run: Learning, trial: ClinicTrial) -> list[Block]:
    blocks: list[Block] = [Paragraph(_verdict(trial), headline=True)]
    if trial.rivals:
        note = (
            "The mean absolute error (MAE) in dioptres, in held-out patients. Each formula has the constants that "
            "optimise gives from the other patients. A gain is clear if it reaches 1 % and its interval excludes zero."
        )
        blocks.append(Table("The clinic's formula against the others", _columns(trial.rivals, run), note, "clinic"))
    if newest := trial.newest:
        closest = newest.rivals[0]
        blocks.append(
            Paragraph(
                f"In the {closest.eyes} eyes since {newest.since}, after learning from the older ones alone, its MAE "
                f"was {closest.clinic_mae:.3f} D, against {closest.metrics.mae:.3f} for {rival_title(closest)}, "
                "the best of the others.",
                attention=closest.interval[1] < 0,
            )
        )
    if without := [it.group for it in run.results if it.formula == CLINIC and not it.calibration.own_formula]:
        more = f" and {len(without) - MOST_NAMED} more" if len(without) > MOST_NAMED else ""
        named = "; ".join(map(group_title, without[:MOST_NAMED]))
        blocks.append(Paragraph(f"It cannot serve {named}{more}, whose eyes give no constants either.", attention=True))
    return blocks


def clinic_evidence(run: Learning, trial: ClinicTrial) -> list[Table]:
    results = [result for result in run.results if result.formula == CLINIC and result.metrics]
    columns = [
        group_column([result.group for result in results]),
        Column("eyes", "Eyes", [result.held_out_eyes for result in results], "d"),
        *metric_columns([result.metrics for result in results], ("mean", "sd", "mae"), (0.5, 1.0)),
    ]
    tables = [Table("Held-out errors of the clinic's formula", columns, ERROR_SIGN, "clinic_by_group")]
    if newest := trial.newest:
        title = f"The eyes since {newest.since}, after learning from the older"
        tables.append(Table(title, _columns(newest.rivals, run), "The MAE in dioptres.", "clinic_newest"))
    return tables


def rival_title(rival: Rival) -> str:
    if not rival.column:
        return f"optimised {formula_title(rival.formula)}"
    return f"{rival.formula}{', optimised' if rival.optimised else ', as in use'}"


def _verdict(trial: ClinicTrial) -> str:
    if not trial.rivals:
        return "There are too few patients to test a formula of the clinic's own. Keep your formula."
    closest = next((rival for rival in trial.rivals if rival.formula in trial.unbeaten), trial.rivals[0])
    figures = f"{closest.clinic_mae:.3f} D, against {closest.metrics.mae:.3f} for {rival_title(closest)}"
    if trial.recommended:
        return (
            "Use the clinic's own formula. In patients that it never saw, it beat every other: its mean absolute "
            f"error was {figures}, the best of them ({closest.percent:.0f} % lower)."
        )
    return (
        "Keep your formula for now: the clinic's own did not clearly beat "
        f"{listed(map(formula_title, trial.unbeaten))}. "
        f"In patients that it never saw, its mean absolute error was {figures}."
        + " That is with the constants that optimise advises."
        * closest.optimised
    )


def _columns(rivals: Sequence[Rival], run: Learning) -> list[Column]:
    column = columns_of(rivals)
    return [
        column("formula", "Against", lambda row: rival_title(row) if row.column else formula_title(row.formula)),
        column("eyes", "Eyes", lambda row: row.eyes, "d"),
        column("mae", "Its MAE", lambda row: row.metrics.mae, ".3f"),
        column("clinic_mae", "Clinic's", lambda row: row.clinic_mae, ".3f"),
        column("gain", "Gain", lambda row: row.gain, "+.3f"),
        column("interval", level_text(run.settings.level), lambda row: interval_text(row.interval, "+.3f"), "s"),
        column("clear", "Clear", lambda row: "yes" if row.beaten else "no"),
    ]
