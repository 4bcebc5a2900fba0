"""Rank tests. Ranks are summed within each patient, which leaves the published test where each has one eye."""

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.stats.chi_square import chi_square_p

# Values that agree to this many decimals are tied, whatever floating-point subtraction made of them.
TIE_DECIMALS = 9


def friedman(absolute_errors: Floats, patient: Ints) -> tuple[float, float]:
    """Friedman's statistic, corrected for ties, and its p-value. `absolute_errors` is (methods, eyes)."""
    values = absolute_errors.round(TIE_DECIMALS)
    centred_ranks = (np.sign(method - values).sum(axis=0) / 2 for method in values)
    sums = np.array([np.bincount(patient, ranks) for ranks in centred_ranks])
    if not sums.any():
        return 0.0, 1.0
    degrees = len(values) - 1
    statistic = float(degrees * np.sum(sums.sum(axis=1) ** 2) / np.sum(sums**2))
    return statistic, chi_square_p(statistic, degrees)


def wilcoxon(differences: Floats, patient: Ints) -> float:
    """The signed-rank test's two-sided p-value: zeros dropped, normal approximation, no continuity correction."""
    rounded = differences.round(TIE_DECIMALS)
    differing = rounded != 0
    _, place, ties = np.unique(np.abs(rounded[differing]), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(ties) - (ties - 1) / 2)[place]
    sums = np.bincount(patient[differing], np.sign(rounded[differing]) * ranks)
    return chi_square_p(sums.sum() ** 2 / (sums @ sums), 1) if sums.any() else 1.0
