"""Student's t distribution. Importing SciPy's would double the time of a whole `optimise` run."""

from functools import cache
from math import atan, cos, exp, lgamma, log1p, pi, sin, sqrt
from statistics import NormalDist

import numpy as np


def two_sided_p(t: float, degrees: int) -> float:
    """The chance of a statistic at least this far from zero."""
    if np.isinf(t):
        return 0.0
    angle = atan(abs(t) / sqrt(degrees))
    odd = degrees % 2
    scale = 2 / pi * sin(angle) * cos(angle) if odd else sin(angle)

    def terms(count: int) -> np.ndarray:
        k = np.arange(1, count)
        return np.cumprod(np.append(1, cos(angle) ** 2 * (2 * k - 1 + odd) / (2 * k + odd)))[:count]

    # The first terms of one series give the centre of the distribution, and all the rest give its tails.
    central = degrees // 2
    p = 1 - odd * 2 / pi * angle - scale * terms(central).sum()
    if p < 1e-5:  # the subtraction would lose its digits
        p = scale * terms(central + int(40 / sin(angle) ** 2) + 1)[central:].sum()
    return float(min(p, 1))


@cache
def critical_t(level: float, degrees: int) -> float:
    """The multiple of a standard error that gives a two-sided interval at this level."""
    t = NormalDist().inv_cdf((1 + level) / 2)
    log_peak = lgamma((degrees + 1) / 2) - lgamma(degrees / 2)
    # The tail is convex, so Newton's steps from the normal quantile rise to the answer without passing it.
    for _ in range(100):
        density = exp(log_peak - (degrees + 1) / 2 * log1p(t * t / degrees)) / sqrt(degrees * pi)
        step = (two_sided_p(t, degrees) - (1 - level)) / (2 * density)
        t += step
        if step < 1e-9 * t:
            break
    return t
