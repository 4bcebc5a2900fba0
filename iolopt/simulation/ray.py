"""One real ray through conic surfaces. It shares nothing with the paraxial optics of the formulas and the learner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Floats

RAY_HEIGHT = 1.0  # mm at the implant: the zone that stands for a pupil of about 3 mm
SPECTACLES = 12.0  # mm in front of the cornea
CHART = 6000.0  # mm


class Surface(NamedTuple):
    depth: Floats  # of its vertex behind the cornea's, in mm
    curvature: Floats  # per mm, and positive if it bulges forwards
    asphericity: Floats | float
    index_before: float  # on the side of the outside world


def traced_refraction(length: Floats, index: float, surfaces: Sequence[Surface]) -> Floats:
    """The spectacle power that sends a ray from the fovea to the chart. `surfaces` run from back to front."""
    z, y = length, np.zeros_like(length)
    angle = np.arctan2(RAY_HEIGHT, length - surfaces[0].depth)
    dz, dy = -np.cos(angle), np.sin(angle)
    for depth, curvature, asphericity, before in surfaces:
        # From the vertex's plane, the ray meets c (y² + (1 + Q) z²) = 2 z.
        y = y + dy * (depth - z) / dz
        a, b, c = curvature * (dy**2 + (1 + asphericity) * dz**2), curvature * y * dy - dz, curvature * y**2
        way = -c / (b + np.sqrt(b**2 - a * c))
        y, sag = y + way * dy, way * dz
        normal = np.array([(1 + asphericity) * curvature * sag - 1, curvature * y])
        normal /= np.hypot(*normal)
        ratio, along = index / before, dz * normal[0] + dy * normal[1]
        dz, dy = ratio * np.array([dz, dy]) + (np.sqrt(1 - ratio**2 * (1 - along**2)) - ratio * along) * normal
        z, index = depth + sag, before
    rise = -dy / dz
    return 1000 * (rise / (y + rise * (z + SPECTACLES)) + 1 / CHART)
