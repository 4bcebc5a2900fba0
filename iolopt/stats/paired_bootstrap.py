"""The paired tests that resample patients. One pass over the resamples serves every metric and pair."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iolopt.arrays import BLOCK_SIZE, Floats, Ints, blocks
from iolopt.progress import track
from iolopt.stats import metrics
from iolopt.stats.metric_intervals import Interval, patient_sums
from iolopt.stats.patients import resample_patients

# A difference below this is the rounding of floating-point numbers.
NEGLIGIBLE = 1e-9
# With fewer resamples at once, the matrix products wait for memory.
FEWEST_AT_ONCE = 32


@dataclass(frozen=True)
class Difference:
    """The first formula's metric minus the second's."""

    value: float
    interval: Interval | None  # None where the two differ in too few patients to bound it
    statistic: float | None
    p: float


class MeanDifferences:
    """The t statistic of each pair's mean difference, against a symmetric bootstrap of the centred differences.

    With `root`, the values are squares, and each difference is given between the roots of their means.
    """

    def __init__(self, values: Floats, patient: Ints, root: bool = False) -> None:
        self.first, self.second = np.triu_indices(len(values), 1)
        means, sizes = values.mean(axis=1), np.bincount(patient).astype(float)
        sums = patient_sums(values - means[:, None], patient)
        squares = self._paired(sums) ** 2
        self.terms = np.vstack([sizes, sizes**2, sums, sums * sizes, squares])
        self.formulas, self.correction = len(values), len(sizes) / (len(sizes) - 1)
        self.differences = self._paired(means)
        self.se = np.sqrt(self.correction * squares.sum(axis=1)) / len(patient)
        self.scale = np.ones(len(self.se))
        if root:
            self.scale = np.maximum(np.sqrt(means[self.first]) + np.sqrt(means[self.second]), NEGLIGIBLE)

    def resampled(self, counts: Floats) -> Floats:
        (eyes, size_squares), sums, by_size, squares = np.split(
            self.terms @ counts.T, [2, 2 + self.formulas, 2 + 2 * self.formulas]
        )
        mean = self._paired(sums) / eyes
        scatter = squares - 2 * mean * self._paired(by_size) + mean**2 * size_squares
        return np.abs(_studentised(mean, np.sqrt(self.correction * np.maximum(scatter, 0)) / eyes))

    def conclude(self, resampled: Floats, level: float) -> list[Difference]:
        t, count = _studentised(self.differences, self.se), resampled.shape[1] + 1
        p = (np.count_nonzero(resampled >= np.abs(t, dtype=np.float32)[:, None], axis=1) + 1) / count
        place = -int((1 - level) * count + NEGLIGIBLE)
        resampled.partition(place)
        critical = resampled[:, place]
        rows = np.array([self.differences / self.scale, self.se / self.scale, critical, t, p]).T.tolist()
        return [
            Difference(value, (value - times * se, value + times * se) if times < np.inf else None, statistic, p)
            for value, se, times, statistic, p in rows
        ]

    def _paired(self, rows: Floats) -> Floats:
        return rows[self.first] - rows[self.second]


class MedianDifferences:
    """The percentile bootstrap of each pair's difference in medians."""

    def __init__(self, values: Floats, patient: Ints) -> None:
        self.first, self.second = np.triu_indices(len(values), 1)
        self.medians, self.sizes = metrics.median(values), np.bincount(patient).astype(float)
        # A resample's median lies within six SD of the middle rank, so the eyes further down need only be counted.
        skipped = max(int(len(patient) / 2 - 3 * np.sqrt(self.sizes @ self.sizes)), 0)
        order = np.argsort(values)
        middle = order[:, skipped : len(patient) - skipped]
        self.values, self.patient = np.take_along_axis(values, middle, axis=1), patient[middle]
        below = [np.bincount(patient[lowest], minlength=len(self.sizes)) for lowest in order[:, :skipped]]
        self.below = np.array(below, dtype=float)

    def resampled(self, counts: Floats) -> Floats:
        half, medians = counts @ self.sizes / 2, []
        for values, patient, below in zip(self.values, self.patient, self.below @ counts.T, strict=True):
            reached, wanted = counts.take(patient[:-1], axis=1).cumsum(axis=1), (half - below)[:, None]
            lower, upper = np.count_nonzero(reached < wanted, axis=1), np.count_nonzero(reached <= wanted, axis=1)
            medians.append((values[lower] + values[upper]) / 2)
        return np.array(medians)[self.first] - np.array(medians)[self.second]

    def conclude(self, resampled: Floats, level: float) -> list[Difference]:
        count = resampled.shape[1]
        lead = np.sum(resampled > NEGLIGIBLE, axis=1) - np.sum(resampled < -NEGLIGIBLE, axis=1)
        # Twice the rarer sign, with ties shared between the two.
        p = np.minimum((count - np.abs(lead) + 2) / (count + 1), 1)
        limits = np.array([metrics.quantiles(row, (1 - level) / 2, (1 + level) / 2) for row in resampled]).T
        rows = np.array([self.medians[self.first] - self.medians[self.second], *limits, p]).T.tolist()
        return [Difference(value, (low, high), None, p) for value, low, high, p in rows]


BOOTSTRAP_TESTS: dict[str, Callable[[Floats, Ints], MeanDifferences | MedianDifferences]] = {
    "mean": MeanDifferences,
    "rms": lambda errors, patient: MeanDifferences(errors**2, patient, root=True),
    "mae": lambda errors, patient: MeanDifferences(np.abs(errors), patient),
    "medae": lambda errors, patient: MedianDifferences(np.abs(errors), patient),
}


def bootstrap_tests(
    errors: Floats, patient: Ints, names: Sequence[str], level: float, resamples: int, rng: np.random.Generator
) -> dict[str, list[Difference]]:
    tests = {name: BOOTSTRAP_TESTS[name](errors, patient) for name in names}
    # Single precision halves what a large family of tests takes.
    resampled: Any = {name: np.empty((len(test.first), resamples), np.float32) for name, test in tests.items()}
    patients = int(patient.max()) + 1
    at_once = max(FEWEST_AT_ONCE, 2 * BLOCK_SIZE // patients)
    space = np.empty((min(at_once, resamples), patients))
    for done in track("Resampling patients", range(0, resamples, at_once)):
        counts = space[: resamples - done]
        for block in blocks(*counts.shape):
            counts[block] = resample_patients(patients, block.stop - block.start, rng)
        for name, test in tests.items():
            resampled[name][:, done : done + at_once] = test.resampled(counts)
    return {name: test.conclude(resampled.pop(name), level) for name, test in tests.items()}


def _studentised(mean: Floats, se: Floats) -> Floats:
    """Zero for no difference, and infinite for a difference without scatter."""
    t = np.divide(mean, se, out=np.copysign(np.inf, mean), where=se > NEGLIGIBLE / 1000)
    return np.where(np.abs(mean) > NEGLIGIBLE, t, 0)
