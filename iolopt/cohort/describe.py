"""The description of a cohort: the papers' Table 1."""

from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import Fit
from iolopt.cohort.load import Group
from iolopt.eyes import MEASURES, Eyes
from iolopt.formulas.cornea import Cornea
from iolopt.stats.metrics import quantiles

DESCRIBED = ("al", "cct", "acd", "lt", "wtw", "r", "r_back", "k", "iol_power", "seq")
SHARES = (0.025, 0.05, 0.95, 0.975)

Ranges = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Distribution:
    eyes: int
    mean: float
    sd: float | None
    median: float
    quantiles: dict[str, float]


@dataclass(frozen=True)
class Description:
    group: dict[str, str]
    eyes: int
    patients: int
    measures: dict[str, Distribution]


class Scope(TypedDict):
    """What `predict` must know to use a fit on the right eyes."""

    lenses: list[str]
    ranges: Ranges
    cornea: Cornea | None
    sum_of_segments: bool


def describe(group: Group) -> Description:
    eyes = group.eyes
    present = {name: eyes.measure(name)[eyes.has([name])] for name in DESCRIBED}
    measures = {name: _distribution(values) for name, values in present.items() if len(values)}
    return Description(group.labels, len(eyes), int(eyes.patient_codes().max()) + 1, measures)


def measure_title(name: str) -> str:
    return "K at 1.3375 (D)" if name == "k" else f"{MEASURES[name].label} ({MEASURES[name].unit})"


def ranges(eyes: Eyes, names: tuple[str, ...]) -> Ranges:
    """The smallest and largest value of each measure that any eye has."""
    present = [name for name in names if eyes.has([name]).any()]
    return {name: (float(np.nanmin(eyes.measure(name))), float(np.nanmax(eyes.measure(name)))) for name in present}


def scope(fit: Fit[Any]) -> Scope:
    return Scope(
        lenses=sorted(set(fit.group.eyes.labels.get("lens", np.array([])).tolist())),
        ranges=ranges(fit.eyes, (*fit.formula.needs, "iol_power")),
        cornea=fit.formula.cornea,
        sum_of_segments=bool(fit.eyes.sum_of_segments.any()),
    )


def _distribution(values: Floats) -> Distribution:
    median, *tails = map(float, quantiles(values, 0.5, *SHARES))
    sd = float(values.std(ddof=1)) if len(values) > 1 else None
    by_share = {f"{share:g}": value for share, value in zip(SHARES, tails, strict=True)}
    return Distribution(len(values), float(values.mean()), sd, median, by_share)
