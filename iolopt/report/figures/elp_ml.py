"""The figures of `elp-ml`."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.elp.arms import ARMS, ArmName
from iolopt.elp.tables import LONG, SHORT
from iolopt.elp.trial import Outcomes
from iolopt.jobs.elp_ml import Learning
from iolopt.jobs.elp_ml.clinic import Rival
from iolopt.jobs.elp_ml.results import LearningResult
from iolopt.report.elp_ml.clinic import rival_title
from iolopt.report.elp_ml.rows import ARM_TITLES
from iolopt.report.figures.figure import (
    MOST_GROUPS,
    Canvas,
    Figure,
    dodged,
    forest,
    largest,
    legend,
    points_note,
    rows_height,
    scatter,
)
from iolopt.stats.patients import mean_by_patient
from iolopt.wording.phrases import formula_title, level_text

Judged = Sequence[tuple[LearningResult, Outcomes]]

FEWEST_PATIENTS = 5


def figures(run: Learning) -> list[Figure]:
    judged = [(result, result.trial.held_out) for result in run.results if result.trial]
    groups = [list(group) for _, group in groupby(judged, lambda pair: pair[0].group)]
    level = run.settings.level
    against = [_rivals(run.clinic.rivals, level)] if run.clinic and run.clinic.rivals else []
    return against + [
        figure
        for title, group in largest([(group[0][0].group, group) for group in groups], 1 if run.clinic else MOST_GROUPS)
        for figure in (_arms(title, group, level), _positions(title, group), _gains(title, group, level))
    ]


def _rivals(rivals: Sequence[Rival], level: float) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        forest(axes, list(map(rival_title, rivals)), [it.gain for it in rivals], [it.interval for it in rivals])
        axes.axvline(0, color="black", linewidth=0.6)
        axes.set_xlabel("Fall in mean absolute error (D)")

    caption = f"What the clinic's formula gains on each other in held-out patients, with its {level_text(level)}."
    return Figure("clinic", caption, rows_height(len(rivals)), draw)


def _best_arm(result: LearningResult) -> ArmName:
    return max(result.gains, key=lambda arm: (arm == result.recommended, result.gains[arm].dioptres))


def _mean(values: Floats, patient: Ints, level: float) -> tuple[float, tuple[float, float]] | None:
    patients, codes = np.unique(patient, return_inverse=True)
    if len(patients) < FEWEST_PATIENTS:
        return None
    mean = mean_by_patient(values, codes)
    return mean.value, mean.interval(level)


def _arms(title: str, group: Judged, level: float) -> Figure:
    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        series = [[_mean(np.abs(held.errors[arm]), held.eyes.patient, level) for _, held in group] for arm in ARMS]
        marks = dodged(axes, series, [formula_title(result.formula) for result, _ in group])
        axes.set_ylabel("Mean absolute error (D)")
        legend(canvas, marks, (ARM_TITLES[arm] for arm in ARMS))

    caption = f"{title}. Each arm's error on patients that it never saw, with its {level_text(level)}. Lower is better."
    return Figure("arms", caption, 2.9, draw)


def _positions(title: str, group: Judged) -> Figure:
    result, held = min(group, key=lambda pair: pair[0].arms["direct"].mae)
    known = np.isfinite(held.back_calculated)
    arms: list[ArmName] = ["original", _best_arm(result)]

    def draw(canvas: Canvas) -> None:
        panels, ends = (
            canvas.subplots(1, 2, sharex=True, sharey=True),
            np.quantile(held.back_calculated[known], [0.005, 0.995]),
        )
        for axes, arm in zip(panels, arms, strict=True):
            scatter(axes, held.positions[arm][known], held.back_calculated[known])
            axes.plot(ends, ends, ":", color="black", linewidth=1)
            axes.set_xlabel(f"{'The formula' if arm == 'original' else ARM_TITLES[arm]}'s lens position (mm)")
        panels[0].set(ylabel="Back-calculated position (mm)", ylim=(ends[0] - 0.2, ends[1] + 0.2))

    caption = (
        f"{title}, {formula_title(result.formula)}. The position that explains each refraction, against the formula's "
        f"and the learned one. The dotted line is agreement; the wildest 1 % may lie outside.{points_note(known.sum())}"
    )
    return Figure("positions", caption, 3, draw)


def _gains(title: str, group: Judged, level: float) -> Figure:
    def by_length(result: LearningResult, held: Outcomes) -> list[tuple[float, tuple[float, float]] | None]:
        gain = np.abs(held.errors["original"]) - np.abs(held.errors[_best_arm(result)])
        band = (held.eyes.al >= SHORT).astype(int) + (held.eyes.al > LONG)
        return [_mean(gain[band == index], held.eyes.patient[band == index], level) for index in range(3)]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        names = [f"AL below {SHORT:g} mm", f"AL {SHORT:g} to {LONG:g} mm", f"AL above {LONG:g} mm"]
        marks = dodged(axes, [by_length(*pair) for pair in group], names)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set_ylabel("Fall in mean absolute error (D)")
        legend(canvas, marks, (formula_title(result.formula) for result, _ in group))

    caption = f"{title}. What each formula's best learned arm gains, by axial length, with its {level_text(level)}."
    return Figure("gain-by-length", caption, 2.9, draw)
