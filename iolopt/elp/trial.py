"""Train on some patients, and predict the others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.cores import in_two_processes
from iolopt.elp.arms import ARMS, ArmName
from iolopt.elp.inputs import input_values
from iolopt.elp.splits import Splits
from iolopt.elp.training import Trained, Trainer
from iolopt.eyes import Eyes
from iolopt.formulas.formula import LensFormula
from iolopt.settings.elp import ElpSettings

CURVE_SHARES = (0.25, 0.5)
FEWEST_FOR_CURVE = 15


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Positions in mm and errors in dioptres, for each of some eyes."""

    eyes: Eyes
    back_calculated: Floats  # NaN where no position explains the refraction
    elp_ml: Floats
    positions: dict[ArmName, Floats]
    errors: dict[ArmName, Floats]


@dataclass(frozen=True, eq=False)
class Folded:
    """One formula's held-out eyes, each with the model that never saw its patient."""

    eyes: Eyes
    fold: Ints
    models: Mapping[int, Trained]
    within_spans: bool

    def each(self, compute: Callable[[Trained, Eyes], Floats]) -> Floats:
        """`compute` for each fold's eyes, put together in the eyes' order along the last axis."""
        parts = [compute(self.models[fold], self.eyes.take(self.fold == fold)) for fold in np.unique(self.fold)]
        return np.concatenate(parts, axis=-1)[..., np.argsort(np.argsort(self.fold, kind="stable"))]

    def errors(self, arm: ArmName) -> Floats:
        return self.each(lambda model, eyes: model.errors(arm, eyes, self.within_spans))

    def outcomes(self) -> Outcomes:
        def compute(model: Trained, eyes: Eyes) -> Floats:
            baseline = model.baseline(eyes)
            positions = np.array([model.position(arm, eyes, baseline, self.within_spans) for arm in ARMS])
            others = [baseline.optics.position_for(eyes.seq), model.elp_ml.predict(input_values(eyes))]
            return np.vstack([*others, positions, eyes.seq - baseline.optics.refraction(positions)])

        back_calculated, elp_ml, *rest = self.each(compute)
        positions, errors = (dict(zip(ARMS, rows, strict=True)) for rows in (rest[: len(ARMS)], rest[len(ARMS) :]))
        return Outcomes(self.eyes, back_calculated, elp_ml, positions, errors)


@dataclass(frozen=True, eq=False)
class Trial:
    """Of one formula in one group."""

    model: Trained  # the one to save
    training: Outcomes  # of that model on its own eyes
    folded: Folded
    held_out: Outcomes
    # The direct arm's held-out errors by the mean number of training eyes, rising to all of them.
    curve: list[tuple[int, Floats]]


def run_trials(trainer: Trainer, eyes: Eyes, splits: Splits, settings: ElpSettings, label: str) -> list[Trial]:
    """One for each of the trainer's formulas."""
    sets = [splits.training(fold) for fold in splits.folds] + [splits.kept] * bool(splits.kept.all())
    trained = in_two_processes(lambda own: trainer.train(eyes.take(own)), sets, label, trainer.formulas)
    # After a single split, the model to save is the one that was tested.
    by_fold, saved = dict(zip(splits.folds, trained, strict=False)), trained[-1]

    def trial(index: int) -> Trial:
        model, models = saved[index], {fold: own[index] for fold, own in by_fold.items()}
        able = eyes.has(model.formula.needs)
        own, held = eyes.take(able & splits.kept), able & splits.scored
        folded = Folded(eyes.take(held), splits.fold[held], models, settings.score_fallback)
        training = Folded(own, np.zeros(len(own), dtype=np.intp), {0: model}, within_spans=False).outcomes()
        curve = _curve(trainer, model.formula, eyes, splits, folded) if settings.learning_curve else []
        return Trial(model, training, folded, folded.outcomes(), curve)

    models = [model for own in trained for model in own]
    return in_two_processes(trial, range(len(saved)), f"{label}: checks", models)


def _curve(
    trainer: Trainer, formula: LensFormula, eyes: Eyes, splits: Splits, whole: Folded
) -> list[tuple[int, Floats]]:
    able = eyes.has(formula.needs)
    points = []
    for share in (*CURVE_SHARES, 1):
        subsets = {fold: able & splits.training(fold, share) for fold in splits.folds}
        sizes = [subset.sum() for subset in subsets.values()]
        if min(sizes) < FEWEST_FOR_CURVE:
            continue
        folded = whole
        if share < 1:
            models = {fold: trainer.train_direct(formula, eyes.take(subset)) for fold, subset in subsets.items()}
            folded = replace(whole, models=models)
        points.append((round(np.mean(sizes)), folded.errors("direct")))
    return points
