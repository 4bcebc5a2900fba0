"""What the held-out errors say: which arm to use, what it relies on, and whether more eyes would help."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from iolopt.arrays import Floats, Ints, blocks
from iolopt.elp.arms import LEARNED_ARMS, ArmName
from iolopt.elp.inputs import input_values
from iolopt.elp.training import Trained
from iolopt.elp.trial import Folded, Outcomes, Trial
from iolopt.eyes import Eyes
from iolopt.stats.adjust import holm
from iolopt.stats.metrics import mae
from iolopt.stats.patients import Estimate, mean_by_patient

# A smaller share of the MAE is not worth leaving a published formula for, however sure it is.
LEAST_GAIN = 0.01
WORTH_WAITING_FOR = 0.005  # D of MAE from twice the eyes
# Below this many dioptres, two arms differ only by the solver's tolerance.
DECIMALS = 6


@dataclass(frozen=True)
class Gain:
    """By how much the MAE fell, in dioptres."""

    dioptres: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, estimate: Estimate, level: float) -> "Gain":
        return cls(estimate.value, estimate.interval(level))


@dataclass(frozen=True)
class ArmGain(Gain):
    """Over the optimised formula."""

    percent: float
    p: float
    p_adjusted: float  # by Holm's method, for having tried four arms
    clear: bool


@dataclass(frozen=True)
class Reliance:
    arm: ArmName
    inputs: dict[str, Gain]  # each input's true values against shuffled ones, the largest gain first


@dataclass(frozen=True)
class CurvePoint:
    eyes: int
    mae: float


@dataclass(frozen=True)
class LearningCurve:
    """Of the direct arm."""

    points: list[CurvePoint]
    last_doubling: Gain
    more_eyes_help: Literal["likely", "unlikely", "unclear"]


def arm_gains(held_out: Outcomes, level: float) -> dict[ArmName, ArmGain]:
    original, patient = held_out.errors["original"], held_out.eyes.patient_codes()
    estimates = [fall_in_mae(original, held_out.errors[arm], patient) for arm in LEARNED_ARMS]
    p = np.array([estimate.p() for estimate in estimates])
    gains = {}
    for arm, estimate, own_p, adjusted in zip(LEARNED_ARMS, estimates, p.tolist(), holm(p).tolist(), strict=True):
        percent = percent_gained(original, held_out.errors[arm])
        clear = adjusted < 1 - level and percent >= 100 * LEAST_GAIN
        gains[arm] = ArmGain(estimate.value, estimate.interval(level), percent, own_p, adjusted, clear)
    return gains


def recommend(gains: Mapping[ArmName, ArmGain]) -> ArmName:
    clear = [arm for arm, gain in gains.items() if gain.clear]
    return max(clear, key=lambda arm: gains[arm].dioptres) if clear else "original"


def percent_gained(before: Floats, after: Floats) -> float:
    was, now = (float(mae(errors.round(DECIMALS))) for errors in (before, after))
    return 100 * (1 - now / was) if was else 0.0


def reliance(trial: Trial, recommended: ArmName, level: float, seed: int) -> Reliance:
    """For the recommended arm or, where that has no learner, for the direct one."""
    arm = recommended if trial.model.arms[recommended].inputs else "direct"
    names = list(dict.fromkeys([*trial.model.formula.needs, *trial.model.arms[arm].inputs]))
    unshuffled, *shuffled = _shuffled_errors(trial.folded, arm, names, seed)
    patient = trial.held_out.eyes.patient_codes()
    gains = {
        name: Gain.of(fall_in_mae(errors, unshuffled, patient), level)
        for name, errors in zip(names, shuffled, strict=True)
    }
    return Reliance(arm, dict(sorted(gains.items(), key=lambda item: -item[1].dioptres)))


def learning_curve(trial: Trial, level: float) -> LearningCurve | None:
    if len(trial.curve) < 2:
        return None
    (_, half), (_, whole) = trial.curve[-2:]
    gain = Gain.of(fall_in_mae(half, whole, trial.held_out.eyes.patient_codes()), level)
    points = [CurvePoint(eyes, float(mae(errors))) for eyes, errors in trial.curve]
    low, high = gain.interval
    if high < WORTH_WAITING_FOR or (low > 0 and gain.dioptres < WORTH_WAITING_FOR):
        return LearningCurve(points, gain, "unlikely")
    # A learner also improves with more eyes where all it has to learn is that the formula is right.
    helping = low > 0 and mae(whole) < mae(trial.held_out.errors["original"])
    return LearningCurve(points, gain, "likely" if helping else "unclear")


def fall_in_mae(before: Floats, after: Floats, patient: Ints) -> Estimate:
    return mean_by_patient((np.abs(before) - np.abs(after)).round(DECIMALS), patient)


def _shuffled_errors(folded: Folded, arm: ArmName, names: list[str], seed: int) -> Floats:
    """As they are, then with each input shuffled wherever it places the lens. The eye's optics stay true."""
    rng, versions = np.random.default_rng(seed), [None, *names]

    def compute(model: Trained, eyes: Eyes) -> Floats:
        order, count = rng.permutation(len(eyes)), len(eyes)
        positions = [_positions(model, arm, eyes, order, versions[block]) for block in blocks(len(versions), 8 * count)]
        return eyes.seq - model.baseline(eyes).optics.refraction(np.vstack(positions))

    return folded.each(compute)


def _positions(model: Trained, arm: ArmName, eyes: Eyes, order: Ints, shuffled: Sequence[str | None]) -> Floats:
    """A row for each of the inputs to shuffle. They pass through the learner as one long table."""
    copies = eyes.take(np.tile(np.arange(len(eyes)), len(shuffled)))
    values = {name: column.copy() for name, column in input_values(copies).items()}
    for row, name in enumerate(shuffled):
        if name:
            own = values[name].reshape(len(shuffled), -1)[row]
            own[:] = own[order]
    for name in set(model.formula.needs).intersection(shuffled):
        measures = ("r1", "r2") if name == "r" else (name,)
        mixed = np.repeat([one == name for one in shuffled], len(eyes))
        copies = replace(copies, **{it: np.where(mixed, values[name], copies.measure(it)) for it in measures})  # type: ignore[arg-type]
    return model.arms[arm].position(model.baseline(copies), values).reshape(len(shuffled), -1)
