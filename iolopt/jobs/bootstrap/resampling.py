"""The resamples of one fit, each reduced at once to the few numbers that are reported."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from iolopt.arrays import Bools, Floats, blocks
from iolopt.calibration.fit import Fit
from iolopt.cores import in_two_processes, in_two_threads
from iolopt.fitting.refit import Refitter
from iolopt.formulas.formula import Formula, LensFormula
from iolopt.progress import track
from iolopt.settings import Settings
from iolopt.stats import metrics
from iolopt.stats.patients import resample_patients
from iolopt.stats.trends import Lines

METRICS = {"mean": metrics.mean, "median": metrics.median, "mae": metrics.mae, "rms": metrics.rms}
TRENDS = ("al", "r", "iol_power")
# Enough at once for the small matrices of the refit to be worth NumPy's overhead.
BATCH_NUMBERS = 160_000
FEWEST_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class Resamples:
    """One row for each resample."""

    constants: Floats
    converged: Bools
    metrics: Floats  # of the original eyes with each resample's constants, in the order of METRICS
    heights: Floats  # of the error's line against each of TRENDS, at that measure's mean
    slopes: Floats


def trend_measures(fit: Fit[Formula]) -> Floats:
    return np.array([fit.eyes.measure(name) for name in TRENDS])


def resample(fit: Fit[Formula], constants: Floats, settings: Settings) -> Resamples:
    total, width = settings.bootstrap.resamples, max(int(fit.units.max()) + 1, len(fit.eyes) // 2)
    resampler = _Resampler(fit, constants, settings)
    at_once = max(FEWEST_AT_ONCE, BATCH_NUMBERS // width) if fit.problem.objective.smooth else FEWEST_AT_ONCE
    starts, label = range(0, total, at_once), f"Resampling {fit.formula.title}"

    def batch(first: int) -> Resamples:
        """Each has its own draws, so that it does not matter which core takes it."""
        return resampler.batch(min(at_once, total - first), np.random.default_rng([settings.seed, first]))

    if not isinstance(fit.formula, LensFormula):  # a user's own function may not bear sharing
        batches = list(map(batch, track(label, starts)))
    else:
        batches = (in_two_threads if fit.problem.objective.smooth else in_two_processes)(batch, starts, label)
    return Resamples(
        *(np.concatenate(column) for column in zip(*(vars(batch).values() for batch in batches), strict=True))
    )


class _Resampler:
    def __init__(self, fit: Fit[Formula], constants: Floats, settings: Settings) -> None:
        self.by_patient, self.patient = settings.bootstrap.method == "patients", fit.units
        self.refitter, self.lines = Refitter(fit.problem, constants), Lines(trend_measures(fit), np.float32)
        self.errors, self.predicted = np.array([fit.errors, fit.problem.observed - fit.errors], dtype=np.float32)

    def batch(self, size: int, rng: np.random.Generator) -> Resamples:
        drawn: Any = np.empty((size, len(self.errors)), dtype=np.float32)
        for block in blocks(*drawn.shape):
            self._draw(drawn[block], rng)
        counts, observed = (drawn, None) if self.by_patient else (None, drawn)
        refits = self.refitter.refit(counts, observed, rng)
        summaries, sums = np.empty((len(METRICS), size)), np.empty((size, len(TRENDS) + 1))
        for block in blocks(size, len(self.errors) // 8):
            errors = refits.errors(refits.constants[block])
            summaries[:, block] = [metric(errors) for metric in METRICS.values()]
            # Shuffled errors have no trend. They add their scatter to the trend that the eyes have.
            sums[block] = self.lines.sums(
                errors * drawn[block] if self.by_patient else errors + drawn[block] - self.predicted
            )
        return Resamples(refits.constants, refits.converged, summaries.T, *self.lines.from_sums(sums, counts))

    def _draw(self, into: Any, rng: np.random.Generator) -> None:
        """How often each eye is used, or else each eye's new outcome."""
        if self.by_patient:
            counts = resample_patients(int(self.patient.max()) + 1, len(into), rng, np.float32)
            counts.take(self.patient, axis=1, out=into, mode="clip")
        else:
            self.errors.take(rng.integers(0, len(self.errors), into.shape), out=into, mode="clip")
            into += self.predicted
