"""How far the constants would move with other patients, and how well they would do on them."""

from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.fitting.newton import unbounded_step
from iolopt.fitting.problem import Problem
from iolopt.fitting.refit import refit
from iolopt.stats.patients import folds_by_patient, resample_patients
from iolopt.stats.student import critical_t

RESAMPLES = 60
MOST_RESAMPLED_PATIENTS = 1000
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Uncertainty:
    covariance: Floats
    degrees: int

    def half_widths(self, level: float, slopes: Floats | None = None) -> Floats:
        """For each constant, or for each quantity with these slopes, of shape (constants, quantities)."""
        variances = np.diag(self.covariance) if slopes is None else np.vecdot(slopes.T, slopes.T @ self.covariance)
        return critical_t(level, self.degrees) * np.sqrt(variances)


def uncertainty(problem: Problem, constants: Floats, patient: Ints, seed: int) -> Uncertainty | None:
    """By patient, and sound for small groups. None where there are too few patients to tell."""
    patients = int(patient.max()) + 1
    if patients < len(constants) + 2:
        return None
    if problem.objective.smooth:
        changes = leave_one_out(problem, constants, patient)
        return Uncertainty((patients - 1) * np.atleast_2d(np.cov(changes.T, ddof=0)), patients - 1)

    # The jackknife fails for order statistics. A large group is stood in for by a part of it.
    rng = np.random.default_rng(seed)
    sampled = min(patients, MOST_RESAMPLED_PATIENTS)
    rank = rng.permutation(patients)[patient]
    counts = resample_patients(sampled, RESAMPLES, rng)[:, rank[rank < sampled]]
    refits, _ = refit(problem.take(rank < sampled), constants, rng, counts)
    shrinkage = (sampled / patients) ** (2 * problem.objective.rate)
    return Uncertainty(shrinkage * np.atleast_2d(np.cov(refits.T)), min(patients, RESAMPLES) - 1)


def held_out_errors(problem: Problem, constants: Floats, patient: Ints, seed: int) -> Floats:
    """Each eye's error with constants that were fitted without its patient."""
    if problem.objective.smooth:
        changes = leave_one_out(problem, constants, patient)[patient]
        return problem.errors(constants) - np.vecdot(problem.model.jacobian(constants).T, changes)
    rng = np.random.default_rng(seed)
    fold = folds_by_patient(patient, FOLDS, rng)
    refits, _ = refit(problem, constants, rng, (fold != np.arange(FOLDS)[:, None]).astype(float))
    return problem.errors(refits)[fold, np.arange(len(fold))]


def leave_one_out(problem: Problem, constants: Floats, patient: Ints) -> Floats:
    """The change of the constants without each patient, in one Gauss-Newton step that ignores the bounds."""
    errors, slopes = problem.errors(constants), problem.model.jacobian(constants)

    def without_each(values: Floats) -> Floats:
        return (values.sum() - np.bincount(patient, values)) / len(values)

    hessian = np.array([[without_each(left * right) for left in slopes] for right in slopes]).T
    pull = np.array([without_each(slope * errors) for slope in slopes]).T
    mean = (
        (np.array([without_each(slope) for slope in slopes]).T, without_each(errors))
        if problem.objective.centre
        else None
    )
    return unbounded_step(hessian, pull, mean)
