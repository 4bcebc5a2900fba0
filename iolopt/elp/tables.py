"""The figures behind the tables of the supplement to Li, Stein and Nallasamy (2022)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from iolopt.arrays import Floats
from iolopt.elp.arms import ARMS, LEARNED_ARMS, PUBLISHED_ARMS, ArmName
from iolopt.elp.trial import Outcomes, Trial
from iolopt.elp.verdict import DECIMALS, percent_gained
from iolopt.stats.adjust import bonferroni
from iolopt.stats.ranks import friedman, wilcoxon

SHORT, LONG = 22.0, 26.0


@dataclass(frozen=True)
class MeanAndSd:
    eyes: int
    mean: float | None
    sd: float | None

    @classmethod
    def of(cls, values: Floats) -> "MeanAndSd":
        values = values[~np.isnan(values)]
        count = len(values)
        return cls(count, float(values.mean()) if count else None, float(values.std(ddof=1)) if count > 1 else None)


@dataclass(frozen=True)
class PositionSummary:
    training: MeanAndSd
    held_out: MeanAndSd


@dataclass(frozen=True)
class Coefficients:
    c1: float
    c2: float
    c3: float
    training_mean_error: float


@dataclass(frozen=True)
class ArmPair:
    a: ArmName
    b: ArmName
    p: float
    p_adjusted: float


@dataclass(frozen=True)
class RankTests:
    """Friedman's test on these arms' absolute errors, then Wilcoxon's on each pair with Bonferroni's adjustment."""

    arms: list[ArmName]
    statistic: float
    p: float
    pairs: list[ArmPair]


@dataclass(frozen=True)
class LengthBand:
    band: str
    arm: ArmName
    absolute_error: MeanAndSd
    percent_gained: float | None


@dataclass(frozen=True)
class Supplement:
    coefficients: dict[ArmName, Coefficients]
    positions: dict[str, PositionSummary]  # elp_f, elp_bc, elp_ml and each learned arm's
    tests: list[RankTests]  # of the four published arms, and of all five
    by_length: list[LengthBand]


def supplement(trial: Trial) -> Supplement:
    training, held_out = _positions(trial.training), _positions(trial.held_out)
    return Supplement(
        {
            name: Coefficients(arm.c1, arm.c2, arm.c3, float(trial.training.errors[name].mean()))
            for name, arm in trial.model.arms.items()
        },
        {name: PositionSummary(MeanAndSd.of(training[name]), MeanAndSd.of(held_out[name])) for name in training},
        [_rank_tests(trial.held_out, arms) for arms in (PUBLISHED_ARMS, ARMS)],
        _by_length(trial.held_out),
    )


def _positions(outcomes: Outcomes) -> dict[str, Floats]:
    before = {"elp_f": outcomes.positions["original"], "elp_bc": outcomes.back_calculated, "elp_ml": outcomes.elp_ml}
    return before | {arm: outcomes.positions[arm] for arm in LEARNED_ARMS}


def _rank_tests(held_out: Outcomes, arms: Sequence[ArmName]) -> RankTests:
    patient = held_out.eyes.patient_codes()
    absolute = {arm: np.abs(held_out.errors[arm]).round(DECIMALS) for arm in arms}
    pairs = list(combinations(arms, 2))
    p = np.array([wilcoxon(absolute[a] - absolute[b], patient) for a, b in pairs])
    tested = [ArmPair(*pair, *own) for pair, *own in zip(pairs, p.tolist(), bonferroni(p).tolist(), strict=True)]
    return RankTests(list(arms), *friedman(np.array(list(absolute.values())), patient), tested)


def _by_length(held_out: Outcomes) -> list[LengthBand]:
    al, original = held_out.eyes.al, held_out.errors["original"]
    bands = {"short": al < SHORT, "medium": (al >= SHORT) & (al <= LONG), "long": al > LONG}
    return [
        LengthBand(
            band,
            arm,
            MeanAndSd.of(np.abs(errors[within])),
            percent_gained(original[within], errors[within]) if within.any() else None,
        )
        for band, within in bands.items()
        for arm, errors in held_out.errors.items()
    ]
