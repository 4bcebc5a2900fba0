"""Whether several independent means differ."""

from collections.abc import Sequence

import numpy as np

from iolopt.stats.patients import Estimate


def welch_p(means: Sequence[Estimate]) -> float:
    """Welch's analysis of variance, which does not assume equal scatter."""
    from scipy.special import fdtrc

    values, errors, degrees = np.array([(mean.value, mean.se, mean.degrees) for mean in means]).T
    weights, groups = 1 / np.maximum(errors, 1e-12) ** 2, len(means)
    between = np.sum(weights * (values - np.average(values, weights=weights)) ** 2) / (groups - 1)
    unsureness = np.sum((1 - weights / weights.sum()) ** 2 / degrees) / (groups**2 - 1)
    return float(fdtrc(groups - 1, 1 / (3 * unsureness), between / (1 + 2 * (groups - 2) * unsureness)))
