"""What a lens position may be learned from: only what is known before a lens is chosen."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from iolopt.arrays import Bools, Floats, Index
from iolopt.eyes import MEASURES, Eyes

Values: TypeAlias = Mapping[str, Floats]
Spans: TypeAlias = Mapping[str, tuple[float, float]]

ALWAYS_KNOWN = ("al", "r")
FEWEST_VALUES = 10
# A model serves eyes without an input only if this share of its training eyes lacked it too.
COMMON_GAP = 0.05


@dataclass(frozen=True)
class Input:
    label: str
    unit: str
    column: str  # what a file calls it
    of: Callable[[Eyes], Floats]


def _measured(name: str, column: str | None = None) -> Input:
    return Input(MEASURES[name].label, MEASURES[name].unit, column or name, lambda eyes: eyes.measure(name))


INPUTS = {
    "al": _measured("al"),
    "r": _measured("r", "r1 and r2"),
    "astigmatism": Input("Corneal astigmatism", "D", "r1 and r2", lambda eyes: 337.5 * abs(1 / eyes.r1 - 1 / eyes.r2)),
    "acd": _measured("acd"),
    "lt": _measured("lt"),
    "cct": _measured("cct"),
    "wtw": _measured("wtw"),
    "back_ratio": Input("Back-to-front radius ratio", "", "rp1 and rp2", lambda eyes: eyes.r_back / eyes.r),
    "sex": Input("Sex", "", "sex", lambda eyes: eyes.female),
    "elp_ml": _measured("elp_ml"),
}


@dataclass(frozen=True)
class Scale:
    """An input as the training eyes had it."""

    mean: float
    sd: float
    estimate: tuple[float, float, float]  # where it is missing: a constant, and the slopes on AL and radius
    optional: bool

    def scores(self, own: Floats, values: Values) -> Floats:
        return (self.filled(own, values) - self.mean) / self.sd

    def filled(self, own: Floats, values: Values) -> Floats:
        constant, per_al, per_r = self.estimate
        return np.where(np.isnan(own), constant + per_al * values["al"] + per_r * values["r"], own)


def input_values(eyes: Eyes, chosen: Collection[str] = INPUTS) -> dict[str, Floats]:
    return {name: entry.of(eyes) for name, entry in INPUTS.items() if name in ALWAYS_KNOWN or name in chosen}


def take(values: Values, index: Index) -> dict[str, Floats]:
    return {name: column[index] for name, column in values.items()}


def scales_of(values: Values) -> dict[str, Scale]:
    """For each input that enough eyes have, and that varies."""
    anchors = np.column_stack([np.ones_like(values["al"]), values["al"], values["r"]])
    scales = {}
    for name, column in values.items():
        known = ~np.isnan(column)
        own = column[known]
        if len(own) >= FEWEST_VALUES and np.ptp(own) > 1e-9:
            constant, per_al, per_r = np.linalg.lstsq(anchors[known], own)[0].tolist()
            optional = bool(1 - known.mean() >= COMMON_GAP)
            scales[name] = Scale(float(own.mean()), float(own.std()), (constant, per_al, per_r), optional)
    return scales


def spans_of(values: Values) -> Spans:
    """The smallest and largest value of each input that any eye has."""
    known = {name: column for name, column in values.items() if not np.isnan(column).all()}
    return {name: (float(np.nanmin(column)), float(np.nanmax(column))) for name, column in known.items()}


def outside(values: Floats, span: tuple[float, float]) -> Bools:
    """The slack keeps a training eye inside, however its file spelled the number."""
    return (values < span[0] - 1e-9) | (values > span[1] + 1e-9)
