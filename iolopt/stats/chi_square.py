"""The chi-square distribution, which needs no SciPy for whole degrees of freedom."""

from math import erfc, exp, lgamma, log, sqrt


def chi_square_p(statistic: float, degrees: int) -> float:
    """The chance of a statistic at least this large."""
    if statistic <= 0:
        return 1.0
    half = statistic / 2
    powers = (twice / 2 for twice in range(degrees % 2, degrees, 2))
    series = sum(exp(power * log(half) - half - lgamma(power + 1)) for power in powers)
    return min(degrees % 2 * erfc(sqrt(half)) + series, 1.0)
