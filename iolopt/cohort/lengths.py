"""Whether some eyes are an ordinary range of axial lengths."""

from typing import Literal

import numpy as np

from iolopt.arrays import Floats

SHORT, LONG = 22.0, 26.0  # mm
# An unselected cohort's median lies between these.
USUAL_MEDIAN = (22.5, 25.0)


def mostly(lengths: Floats) -> Literal["short", "long"] | None:
    if not len(lengths) or USUAL_MEDIAN[0] <= (median := np.median(lengths)) <= USUAL_MEDIAN[1]:
        return None
    return "short" if median < USUAL_MEDIAN[0] else "long"


def unusual_range(lengths: Floats) -> tuple[float, float] | None:
    """The central 95 %, if the median is unusual by more than chance, which a few ordinary eyes' may well be."""
    beyond = max(np.count_nonzero(lengths < USUAL_MEDIAN[0]), np.count_nonzero(lengths > USUAL_MEDIAN[1]))
    if beyond <= (len(lengths) + len(lengths) ** 0.5) / 2:
        return None
    low, high = np.quantile(lengths, [0.025, 0.975]).round(1).tolist()
    return low, high
