"""The resamples of one fit, each reduced at once to the few numbers that are reported."""

from dataclasses import dataclass

import numpy as np

from iolopt.analyses.fit import Fit
from iolopt.arrays import Bools, Floats, blocks
from iolopt.fitting.refit import Refitter
from iolopt.formulas.formula import Formula
from iolopt.progress import track
from iolopt.settings import Settings
from iolopt.stats import metrics
from iolopt.stats.patients import resample_patients
from iolopt.stats.trends import lines

METRICS = {"mean": metrics.mean, "median": metrics.median, "mae": metrics.mae, "rms": metrics.rms}
TRENDS = ("al", "r", "iol_power")
# Enough at once for the small matrices of the refit to be worth NumPy's overhead.
BATCH_NUMBERS = 2**18
FEWEST_AT_ONCE = 8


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
    problem, total, eyes = fit.problem, settings.bootstrap.resamples, len(fit.eyes)
    draws, searches = np.random.default_rng(settings.seed).spawn(2)
    refitter, measures = Refitter(problem, constants, searches), trend_measures(fit)
    predicted, original_lines = problem.observed - fit.errors, np.array(lines(fit.errors, measures))
    patients = int(fit.patient.max()) + 1
    found, converged = np.empty((total, len(constants))), np.empty(total, dtype=bool)
    summaries, trends = np.empty((total, len(METRICS))), np.empty((2, total, len(TRENDS)))

    at_once = max(FEWEST_AT_ONCE, BATCH_NUMBERS // eyes) if problem.objective.smooth else FEWEST_AT_ONCE
    for first in track(f"Resampling {fit.formula.title}", range(0, total, at_once)):
        size = min(at_once, total - first)
        counts = observed = None
        if settings.bootstrap.method == "patients":
            counts = resample_patients(patients, size, draws).take(fit.patient, axis=1)
        else:
            observed = predicted + fit.errors.take(draws.integers(0, eyes, (size, eyes)))
        found[first : first + size], converged[first : first + size] = refitter.refit(counts, observed)
        for block in blocks(size, eyes):
            rows = slice(first + block.start, first + block.stop)
            errors = problem.errors(found[rows])
            summaries[rows] = np.transpose([metric(errors) for metric in METRICS.values()])
            if counts is not None:
                trends[:, rows] = lines(errors, measures, counts[block])
            elif observed is not None:
                # Shuffled errors have no trend, so they give only the scatter about the eyes' own.
                trends[:, rows] = original_lines[:, None] + lines(errors + observed[block] - problem.observed, measures)
    return Resamples(found, converged, summaries, *trends)
