"""Whether to use a learned lens position, in plain words."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from iolopt.elp.arms import ARMS, ArmName
from iolopt.elp.inputs import INPUTS
from iolopt.jobs.elp_ml.results import ElpMlSource, LearningResult
from iolopt.report.common import interval_text, naming
from iolopt.report.document import Block, Column, Paragraph, Table, columns_of
from iolopt.report.elp_ml.rows import ARM_TITLES
from iolopt.settings import Settings
from iolopt.settings.elp import ElpSettings
from iolopt.wording.phrases import constants_text, formula_title, group_title, level_text, listed

GROUPS_IN_WORDS = 6
MOST_INPUTS_NAMED = 4
MORE_EYES = {
    "likely": "More eyes would probably help",
    "unlikely": "More eyes would probably change little",
    "unclear": "It is too early to tell whether more eyes would help",
}


def arms_answer(results: Sequence[LearningResult], settings: Settings) -> list[Block]:
    groups = [list(own) for _, own in groupby(results, lambda result: result.group)]
    blocks: list[Block] = [_verdict(own) for own in groups[:GROUPS_IN_WORDS]]
    if len(groups) > GROUPS_IN_WORDS:
        blocks.append(Paragraph(f"The tables and report.json have the other {len(groups) - GROUPS_IN_WORDS} groups."))
    if learned := [result for result in results if result.arms]:
        blocks += [_advice(learned, settings.level), _arms(learned, settings.elp)]
    for own in groups[:GROUPS_IN_WORDS]:
        prefix = f"{group_title(own[0].group)}: " if len(groups) > 1 else ""
        blocks += [Paragraph(prefix + text) for text in _about([result for result in own if result.arms])]
    return [*blocks, _constants(results)] if any(result.recommended for result in results) else blocks


def arms_in_brief(results: Sequence[LearningResult]) -> list[Paragraph]:
    if not (judged := [result for result in results if result.arms]):
        return []
    better = dict.fromkeys(formula_title(result.formula) for result in judged if result.arm != "original")
    where = ", with some lens" if any(result.group != judged[0].group for result in judged) else ""
    said = f"{listed(better)}{where}" if better else "no published formula"
    return [Paragraph(f"A learned lens position clearly improves {said}. The page has the figures.")]


def _verdict(results: Sequence[LearningResult]) -> Paragraph:
    better = [result for result in results if result.recommended not in (None, "original")]
    kept = [result for result in results if result.arms and result not in better]
    sentences = []
    if better:
        percents = sorted({round(result.gains[_best(result)].percent) for result in better})
        by = f"{percents[0]}" if len(percents) == 1 else f"{percents[0]} to {percents[-1]}"
        sentences.append(
            f"Use the learned lens position with {_titles(better)}: in patients that it never saw, "
            f"it lowered the mean absolute error (MAE) by {by} %."
        )
    if kept:
        sentences.append(f"For {_titles(kept)}, keep the formula: learning gave no clear gain.")
    return Paragraph(
        f"{group_title(results[0].group)}: {' '.join(sentences) or 'Nothing could be learned.'}", headline=True
    )


def _advice(results: Sequence[LearningResult], level: float) -> Table:
    column = columns_of(results)
    gain = columns_of(result.gains[_best(result)] for result in results)
    columns = [
        *naming(results),
        column(
            "advice",
            "Advice",
            lambda row: "keep the formula" if row.arm == "original" else f"use {ARM_TITLES[row.arm]}",
        ),
        column("eyes", "Eyes", lambda row: row.held_out_eyes, "d"),
        gain("gain", "Gain", lambda row: row.dioptres, "+.3f"),
        gain("interval", level_text(level), lambda row: interval_text(row.interval, "+.3f")),
    ]
    note = (
        "The gain is the fall in MAE, in dioptres, from the optimised formula to the best learned arm. "
        "It is clear if it reaches 1 % and holds after allowing for the four arms that were tried."
    )
    return Table("Advice", columns, note)


def _arms(results: Sequence[LearningResult], settings: ElpSettings) -> Table:
    columns = [Column(arm, ARM_TITLES[arm], [result.arms[arm].mae for result in results], ".3f") for arm in ARMS]
    if settings.test_share is None:
        note = f"In dioptres, from {settings.folds} folds by patient"
    else:
        note = f"In dioptres, in {100 * settings.test_share:g} % of the patients, who were set aside"
    note += ", with one eye each. " if settings.one_eye_per_patient else ". "
    note += "Original is the optimised formula; the three LR arms are the published method."
    return Table("Held-out MAE of each arm", [*naming(results), *columns], note)


def _constants(results: Sequence[LearningResult]) -> Table:
    enter = [
        constants_text(result.formula, result.to_enter.constants) if result.to_enter else "none" for result in results
    ]
    notes = dict.fromkeys(f"{formula_title(result.formula)}: {note}" for result in results for note in result.notes)
    note = "The constants to enter, as from optimise. A biometer cannot take the learned position."
    return Table(
        "The optimised formulas",
        [*naming(results), Column("constants", "Constants", enter)],
        " ".join([note, *list(notes)[:GROUPS_IN_WORDS]]),
    )


def _about(results: Sequence[LearningResult]) -> list[str]:
    """On one group's most accurate model."""
    if not results:
        return []
    best = min(results, key=lambda result: result.arms[result.arm].mae)
    title, texts = formula_title(best.formula), []
    if best.reliance:
        relied_on = [INPUTS[name].label for name, gain in best.reliance.inputs.items() if gain.interval[0] > 0]
        inputs = f"most on: {', '.join(relied_on[:MOST_INPUTS_NAMED])}" if relied_on else "clearly on no measurement"
        texts.append(f"With {title}, the lens position of the {ARM_TITLES[best.reliance.arm]} arm relies {inputs}.")
    if curve := best.learning_curve:
        half, whole = curve.points[-2:]
        texts.append(
            f"{MORE_EYES[curve.more_eyes_help]}: with {title}, the Direct arm's MAE was {half.mae:.3f} D "
            f"when it learned from {half.eyes} eyes, and {whole.mae:.3f} D from {whole.eyes}."
        )
    return [*texts, _source(best.elp_ml)] if best.elp_ml else texts


def _source(elp_ml: ElpMlSource) -> str:
    start, others = "ELP_ML, the position that the ML arms build on,", elp_ml.eyes - elp_ml.measured
    if elp_ml.source == "back_calculated":
        return f"{start} was learned from the back-calculated position, as no elp_ml or postop_acd was available."
    if elp_ml.source == "elp_ml":
        gaps = f", and was learned for the {others} eyes without a value" if others else ""
        return f"{start} comes from the column elp_ml{gaps}."
    rest = f", and from the back-calculated position of the other {others}" if others else ""
    return f"{start} was learned from the postop_acd of {elp_ml.measured} eyes{rest}."


def _best(result: LearningResult) -> ArmName:
    """The recommended arm or, where the formula is kept, the learned arm that came nearest."""
    return max(result.gains, key=lambda arm: (result.gains[arm].clear, result.gains[arm].dioptres))


def _titles(results: Iterable[LearningResult]) -> str:
    return listed(formula_title(result.formula) for result in results)
