"""Whether a formula's absolute errors exceed those of the leader, in each of several overlapping subgroups.

Squared errors would let one wild eye hide a formula that misses them all. The leader is only known afterwards, so each
test is set against the largest that any pair in any subgroup would reach by chance (a single-step max-T adjustment).
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from iolopt.arrays import Bools, Floats, Ints, blocks
from iolopt.stats.metric_intervals import patient_sums
from iolopt.stats.paired_bootstrap import NEGLIGIBLE, Difference
from iolopt.stats.patients import mean_by_patient

DRAWS = 9999
SMALLEST_P = 1e-300


def excess_error(errors: Floats, leader: Floats, patient: Ints, level: float) -> Difference:
    """A t test of the difference in mean absolute error, with the jackknife's standard error."""
    excess = mean_by_patient(np.abs(errors) - np.abs(leader), patient)
    if abs(excess.value) < NEGLIGIBLE:
        return Difference(0.0, (0.0, 0.0), 0.0, 1.0)
    return Difference(excess.value, excess.interval(level), excess.value / excess.se if excess.se else None, excess.p())


class LargestByChance:
    """Among equal formulas, with the correlations that these eyes show. `errors` is (formulas, eyes)."""

    def __init__(self, errors: Floats, patient: Ints, subgroups: Sequence[Bools], rng: np.random.Generator) -> None:
        absolute, (first, second) = np.abs(errors), np.triu_indices(len(errors), 1)
        absolute -= absolute.mean(axis=0)
        scores = np.vstack(
            [patient_sums(own * (absolute - absolute[:, own].mean(axis=1)[:, None]), patient) for own in subgroups]
        )
        values, vectors = np.linalg.eigh(scores @ scores.T)
        root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
        draws, self.largest = rng.standard_normal((DRAWS, len(root))), np.zeros(DRAWS)
        for rows in np.split(root, len(subgroups)):
            pairs = rows[first] - rows[second]
            sizes = np.linalg.norm(pairs, axis=1, keepdims=True)
            pairs = np.divide(pairs, sizes, out=np.zeros_like(pairs), where=sizes > 1e-6 * np.abs(root).max())
            for block in blocks(DRAWS, len(pairs)):
                np.maximum(self.largest[block], np.abs(draws[block] @ pairs.T).max(axis=1), out=self.largest[block])

    def adjusted(self, p: float) -> float:
        z = -NormalDist().inv_cdf(max(p / 2, SMALLEST_P))
        return max(p, (int(np.count_nonzero(self.largest >= z)) + 1) / (DRAWS + 1))
