"""P-values adjusted for a family of tests, so that the chance of any false finding stays at the level."""

import numpy as np

from iolopt.arrays import Floats


def bonferroni(p: Floats) -> Floats:
    return np.minimum(len(p) * p, 1)


def holm(p: Floats) -> Floats:
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def hommel(p: Floats) -> Floats:
    """For each test, the largest Simes p-value of any subfamily that holds it."""
    ordered, adjusted = np.sort(p), p.astype(float)
    for size in range(2, len(p) + 1):
        # The least significant subfamily of this size is the test itself with the largest other p-values.
        largest = np.min(size * ordered[1 - size :] / np.arange(2, size + 1))
        adjusted = np.maximum(adjusted, np.minimum(size * p, largest))
    return adjusted
