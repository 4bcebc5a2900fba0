"""The description of a cohort: the papers' Table 1."""

from dataclasses import dataclass

from iolopt.arrays import Floats, count_distinct
from iolopt.cohort.groups import Group
from iolopt.stats.metrics import quantiles

DESCRIBED = ("al", "cct", "acd", "lt", "wtw", "r", "r_back", "k", "iol_power", "seq", "age")
SHARES = (0.025, 0.05, 0.95, 0.975)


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
    sexes: dict[str, int]  # of the patients whose sex is known


def describe(group: Group) -> Description:
    eyes = group.eyes
    present = {name: eyes.measure(name)[eyes.has([name])] for name in DESCRIBED}
    measures = {name: _distribution(values) for name, values in present.items() if len(values)}
    counts = {sex: count_distinct(eyes.patient[eyes.female == code]) for sex, code in (("female", 1), ("male", 0))}
    patients = count_distinct(eyes.patient)
    return Description(group.labels, len(eyes), patients, measures, counts if any(counts.values()) else {})


def _distribution(values: Floats) -> Distribution:
    median, *tails = map(float, quantiles(values, 0.5, *SHARES))
    sd = float(values.std(ddof=1)) if len(values) > 1 else None
    by_share = {f"{share:g}": value for share, value in zip(SHARES, tails, strict=True)}
    return Distribution(len(values), float(values.mean()), sd, median, by_share)
