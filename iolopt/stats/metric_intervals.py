"""An interval by patient for each error metric. The largest error has none: a sample sets no limit to it.

`errors` is (formulas, eyes). A comparison has sixty sets of intervals to a group, so they are worked out together.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.stats import metrics
from iolopt.stats.student import critical_t

Interval: TypeAlias = tuple[float, float]

# Each share's name among the other metrics, and its limit in dioptres.
SHARES = {f"within_{limit:g}": limit for limit in metrics.LIMITS}


@dataclass(frozen=True)
class Figures:
    metrics: metrics.Metrics
    intervals: dict[str, Interval]  # empty where the eyes are too few

    def value(self, name: str) -> float:
        return self.metrics.within[f"{SHARES[name]:g}"] if name in SHARES else getattr(self.metrics, name)


def metric_intervals(errors: Floats, patient: Ints, level: float) -> list[dict[str, Interval]]:
    """For each formula, by the metric's name."""
    jackknife = _Jackknife(patient, level)
    absolute, mean = np.abs(errors), metrics.mean(errors)
    shares = jackknife.shares(np.array([metrics.within(errors, limit) for limit in SHARES.values()]))
    limits = {
        "mean": mean + jackknife.reach_of_mean(errors),
        "sd": _on_log_scale(metrics.sd(errors), jackknife.reach(sd_without_each(errors, patient))),
        "median": jackknife.median(errors),
        "mae": _on_log_scale(metrics.mean(absolute), jackknife.reach_of_mean(absolute)),
        "medae": jackknife.median(absolute),
        "rms": np.sqrt(_on_log_scale(metrics.mean(errors**2), jackknife.reach_of_mean(errors**2))),
        **dict(zip(SHARES, shares.swapaxes(0, 1), strict=True)),
    }
    by_formula = np.array(list(limits.values())).transpose(2, 0, 1).tolist()
    return [{name: (low, high) for name, (low, high) in zip(limits, own, strict=True)} for own in by_formula]


def patient_sums(values: Floats, patient: Ints) -> Floats:
    """The last axis goes from eyes to patients."""
    rows = values.reshape(-1, len(patient))
    return np.array([np.bincount(patient, row) for row in rows], dtype=float).reshape(*values.shape[:-1], -1)


def sd_without_each(errors: Floats, patient: Ints) -> Floats:
    """The SD with each patient in turn left out."""
    centred, others = errors - errors.mean(axis=-1, keepdims=True), len(patient) - np.bincount(patient)
    own = patient_sums(centred**2, patient)
    squares = own.sum(axis=-1, keepdims=True) - own - patient_sums(centred, patient) ** 2 / others
    return np.sqrt(np.maximum(squares, 0) / np.maximum(others - 1, 1))


class _Jackknife:
    """Each answer has a new first axis, for the lower and the upper limit."""

    def __init__(self, patient: Ints, level: float) -> None:
        self.patient, self.others = patient, len(patient) - np.bincount(patient)
        self.t = critical_t(level, len(self.others) - 1)

    def reach(self, left_out: Floats) -> Floats:
        """From a value to its limits, given the value without each patient."""
        return np.multiply.outer([-self.t, self.t], np.sqrt((len(self.others) - 1) * left_out.var(axis=-1)))

    def reach_of_mean(self, values: Floats) -> Floats:
        return self.reach(patient_sums(values - values.mean(axis=-1, keepdims=True), self.patient) / self.others)

    def shares(self, hits: Floats) -> Floats:
        """Wilson's interval, which holds up near 0 and 100 %."""
        share, spread = hits.mean(axis=-1), self._spread(hits)
        reach = np.multiply.outer([-1, 1], np.sqrt(spread * share * (1 - share) + spread**2 / 4))
        return np.clip((share + spread / 2 + reach) / (1 + spread), 0, 1)

    def median(self, values: Floats) -> Floats:
        """Woodruff's interval: the quantiles at the limits of the share that lies below the median."""
        spread = self._spread((values <= metrics.median(values)[:, None]).astype(float))
        reaches = (np.minimum(np.sqrt(spread), 1) / 2).tolist()
        return np.array([metrics.quantiles(row, 0.5 - by, 0.5 + by) for row, by in zip(values, reaches, strict=True)]).T

    def _spread(self, hits: Floats) -> Floats:
        """The squared critical value over the number of independent eyes that these are worth."""
        variance, unknown = hits.var(axis=-1), np.full(hits.shape[:-1], self.t**2 / len(self.others))
        spread = np.divide(self.reach_of_mean(hits)[1] ** 2, variance, out=unknown, where=variance > 0)
        return np.maximum(spread, self.t**2 / len(self.patient))


def _on_log_scale(value: Floats, reach: Floats) -> Floats:
    """A measure of spread is positive, and less certain upwards."""
    return value * np.exp(np.divide(reach, value, out=np.zeros_like(reach), where=value > 0))
