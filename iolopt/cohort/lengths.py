"""Whether some eyes are an ordinary range of axial lengths."""

from typing import Literal

import numpy as np

from iolopt.arrays import Floats

SHORT, LONG = 22.0, 26.0  # mm
# An unselected cohort's median lies between these.
USUAL_MEDIAN = (22.5, 25.0)
LEAST_SD, FEWEST_FOR_SPREAD = 0.35, 20  # mm, where an unselected cohort has over 1, and eyes
FELLOWS = 1.6  # by which fellow eyes raise the variance of a share
UNALIKE = 3.0  # standard errors


def mostly(lengths: Floats) -> Literal["short", "long"] | None:
    if not len(lengths) or USUAL_MEDIAN[0] <= (median := np.median(lengths)) <= USUAL_MEDIAN[1]:
        return None
    return "short" if median < USUAL_MEDIAN[0] else "long"


def unusual_range(lengths: Floats) -> tuple[float, float] | None:
    """The central 95 %, if it is narrow, or its median is unusual by more than chance."""
    beyond = max(np.count_nonzero(lengths < USUAL_MEDIAN[0]), np.count_nonzero(lengths > USUAL_MEDIAN[1]))
    narrow = len(lengths) >= FEWEST_FOR_SPREAD and lengths.std() < LEAST_SD
    if not narrow and beyond <= (len(lengths) + (FELLOWS * len(lengths)) ** 0.5) / 2:
        return None
    low, high = np.quantile(lengths, [0.025, 0.975]).round(1).tolist()
    return low, high


def alike(lengths: Floats, others: Floats) -> bool:
    """Whether the two could be from one population, by the shares of their short and their long eyes."""
    both = np.append(lengths, others)
    if not len(others):
        return False
    for edge in (SHORT, *USUAL_MEDIAN, LONG):
        share = np.mean(both > edge)
        se = np.sqrt(share * (1 - share) * FELLOWS * (1 / len(lengths) + 1 / len(others)))
        if abs(np.mean(lengths > edge) - np.mean(others > edge)) > UNALIKE * se:
            return False
    return True
