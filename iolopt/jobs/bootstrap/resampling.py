"""The resamples of some fits, each reduced at once to the few numbers that are reported."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from iolopt.arrays import Bools, Floats, Ints, blocks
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


def resample(fits: Sequence[Fit[Formula]], settings: Settings) -> list[Resamples]:
    """For fits to the same eyes. They share the draws, which would be half the work of each."""
    eyes, units, smooth = fits[0].eyes, fits[0].units, fits[0].problem.objective.smooth
    total, width = settings.bootstrap.resamples, max(int(units.max()) + 1, len(eyes) // 2)
    at_once = max(FEWEST_AT_ONCE, BATCH_NUMBERS // width) if smooth else FEWEST_AT_ONCE
    starts, resamplers = range(0, total, at_once), [_Resampler(fit, settings) for fit in fits]

    def batch(first: int) -> list[Resamples]:
        """Each has its own draws, so that it does not matter which core takes it."""
        rng = np.random.default_rng([settings.seed, first])
        draws = _draws(units, min(at_once, total - first), settings, rng)
        return [one.batch(draws, rng if smooth else deepcopy(rng)) for one in resamplers]

    if all(isinstance(fit.formula, LensFormula) for fit in fits):
        batches = (in_two_threads if smooth else in_two_processes)(batch, starts, "Resampling")
    else:  # a user's own function may not bear sharing
        batches = list(map(batch, track("Resampling", starts)))
    return [
        Resamples(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))
        for parts in zip(*batches, strict=True)
    ]


def _draws(units: Ints, size: int, settings: Settings, rng: np.random.Generator) -> Any:
    """For each resample, how often each eye is used, or else whose error each eye gets."""
    if settings.bootstrap.method == "residuals":
        return rng.integers(0, len(units), (size, len(units)))
    counts, patients = np.empty((size, len(units)), dtype=np.float32), int(units.max()) + 1
    for block in blocks(*counts.shape):
        drawn: Any = resample_patients(patients, block.stop - block.start, rng, np.float32)
        drawn.take(units, axis=1, out=counts[block], mode="clip")
    return counts


class _Resampler:
    def __init__(self, fit: Fit[Formula], settings: Settings) -> None:
        assert fit.solution
        self.by_patient = settings.bootstrap.method == "patients"
        self.refitter = Refitter(fit.problem, fit.solution.constants)
        self.lines = Lines(trend_measures(fit), np.float32)
        self.errors, self.predicted = np.array([fit.errors, fit.problem.observed - fit.errors], dtype=np.float32)

    def batch(self, draws: Any, rng: np.random.Generator) -> Resamples:
        drawn = draws
        if not self.by_patient:
            drawn = self.errors.take(draws, mode="clip")
            drawn += self.predicted
        counts, observed = (drawn, None) if self.by_patient else (None, drawn)
        refits, size = self.refitter.refit(counts, observed, rng), len(drawn)
        summaries, sums = np.empty((len(METRICS), size)), np.empty((size, len(TRENDS) + 1))
        for block in blocks(size, len(self.errors) // 8):
            errors = refits.errors(refits.constants[block])
            summaries[:, block] = [metric(errors) for metric in METRICS.values()]
            # Shuffled errors have no trend. They add their scatter to the trend that the eyes have.
            sums[block] = self.lines.sums(
                errors * drawn[block] if self.by_patient else errors + drawn[block] - self.predicted
            )
        return Resamples(refits.constants, refits.converged, summaries.T, *self.lines.from_sums(sums, counts))
