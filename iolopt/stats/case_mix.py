"""Whether some units, such as surgeons, differ from the others once their mix of cases is allowed for."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from iolopt.arrays import Bools, Floats, Ints

LEAST_VARIANCE = 0.5  # of the average case's


@dataclass(frozen=True, eq=False)
class Adjusted:
    """Each unit's mean at the same mix of cases."""

    levels: Floats
    variances: Floats  # apart from the doubt about what the mix does
    mixes: Floats  # (units, traits)
    covariance: Floats  # of the traits' effects

    def against(self, others: Bools) -> tuple[Floats, Floats]:
        """Each unit's distance from these units but itself, and its standard error."""
        weights = others / self.variances
        rest = np.maximum(weights.sum() - weights, 1e-12)
        difference = self.levels - (weights @ self.levels - weights * self.levels) / rest
        apart = self.mixes - (weights @ self.mixes - weights[:, None] * self.mixes) / rest[:, None]
        return difference, np.sqrt(self.variances + 1 / rest + np.vecdot(apart @ self.covariance, apart))

    def outliers(self, judged: Bools, chance: float, least: float) -> Bools:
        """The clearest first, so that it does not make the others look different too. Of two, the lower."""
        critical, others = NormalDist().inv_cdf(1 - chance / 2 / max(judged.sum(), 1)), np.ones(len(judged), dtype=bool)
        while others.sum() > 1:
            difference, se = self.against(others)
            clarity = (np.abs(difference / se) - 1e-6 * np.sign(difference)) * (judged & others)
            clarity *= np.abs(difference) >= least
            if clarity.max() < critical:
                break
            others[clarity.argmax()] = False
        return ~others


def adjusted(values: Floats, traits: Floats, unit: Ints, patient: Ints) -> Adjusted:
    """`traits` has a row for each. Their effects are expected to be about one SD of the values for each unit of them.

    What a trait does is learned within units, so a unit that has all the hard cases is not blamed for them.
    """
    residual = values - expected(values, traits)
    variance = np.maximum(expected(residual**2, traits), LEAST_VARIANCE * residual.var() + 1e-9)
    weight, total = 1 / variance, np.bincount(unit, 1 / variance)
    means = np.bincount(unit, weight * values) / total
    mixes = np.array([np.bincount(unit, weight * trait) / total for trait in traits]).reshape(len(traits), len(total)).T
    within = traits - mixes[unit].T
    covariance = np.linalg.inv((within * weight) @ within.T + np.eye(len(traits)) / (values.var() + 1e-9))
    effects = covariance @ (within @ (weight * (values - means[unit])))
    scores = (values - means[unit] - effects @ within) * np.sqrt(weight)
    # Fellow eyes with one surgeon say less than two strangers' eyes.
    pair = np.unique(patient * len(total) + unit, return_inverse=True)[1]
    fellows = np.bincount(pair)[pair] - 1
    likeness = (np.bincount(pair, scores) ** 2).sum() - scores @ scores
    likeness = np.clip(likeness / max(fellows.sum(), 1) / (scores.var() + 1e-9), 0, 1)
    inflation = 1 + likeness * np.bincount(unit, fellows) / np.bincount(unit)
    levels = means - (mixes - traits.mean(axis=1)) @ effects
    return Adjusted(levels, inflation / total, mixes, covariance * inflation.mean())


def expected(values: Floats, traits: Floats) -> Floats:
    """From the traits alone."""
    centred = traits - traits.mean(axis=1, keepdims=True)
    effects = np.linalg.solve(centred @ centred.T + np.eye(len(traits)), centred @ values)
    return values.mean() + effects @ centred
