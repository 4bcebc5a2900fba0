"""A robust fit of one formula to every group at once, which gross errors cannot pull towards themselves."""

from typing import NamedTuple

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.eyes import Eyes
from iolopt.formulas.formula import LensFormula

MAD_TO_SD = 1.4826
BISQUARE_WIDTH = 4.685  # robust SDs
NARROWEST_WIDTH = 2.0  # D
STEPS = 3
# A weak lens says little about its position: a slope below this, in D per mm, counts for less.
WEAK_SLOPE = 0.3
# One or two eyes cannot show that their lens sits further than this from a typical one, in mm.
FEW_EYES, FURTHEST_SHIFT = 2, 2.5
# A group's constants are drawn weakly towards typical ones, so that a few eyes cannot bend them.
SHIFT_PRIOR = 1.0  # mm
PRIOR_SHARE_OF_RANGE = 1 / 8
LARGEST = 100.0


class RobustFit(NamedTuple):
    errors: Floats  # achieved minus predicted refraction
    fitting_power: Floats  # the lens power that would have given the achieved refraction
    constants: int


def robust_fit(formula: LensFormula, eyes: Eyes, group: Ints) -> RobustFit:
    """Start each group from its median lens position, then take steps with Tukey's bisquare weights."""
    model, sizes = formula.model(eyes), np.bincount(group)
    optics, position = model.optics, model.position(formula.start)
    target = eyes.seq - formula.start @ model.offsets
    furthest = np.where(sizes <= FEW_EYES, FURTHEST_SHIFT, 2 * FURTHEST_SHIFT)
    shift = np.zeros(len(sizes))
    for _ in range(2):
        slope, errors = optics.slope(position + shift[group]), target - optics.refraction(position + shift[group])
        shift = np.clip(shift + group_medians(errors * slope / (slope**2 + WEAK_SLOPE**2), group), -furthest, furthest)
    position = position + shift[group]

    # The other constants act about their means, so that changing one leaves the typical eye where it is.
    others = [index for index, name in enumerate(formula.constant_names) if name != formula.shift]
    terms = np.vstack([np.ones(len(eyes)), model.terms[others] - model.terms[others].mean(axis=1, keepdims=True)])
    offsets = np.append(0, model.offsets[others])
    ranges = [formula.constants[index].high - formula.constants[index].low for index in others]
    stiffness = np.append(SHIFT_PRIOR, PRIOR_SHARE_OF_RANGE * np.array(ranges)) ** -2.0
    moved = np.zeros((len(sizes), len(terms)))
    for _ in range(STEPS):
        errors = _finite(target - optics.refraction(position), LARGEST)
        scale = robust_sd(errors)
        weights = np.maximum(1 - (errors / max(BISQUARE_WIDTH * scale, NARROWEST_WIDTH)) ** 2, 0) ** 2
        jacobian = _finite(optics.slope(position), 0) * terms + offsets[:, None]
        weighted, prior = jacobian * weights, stiffness * (scale**2 + 1e-6)
        hessian = np.array([[np.bincount(group, row * other) for other in jacobian] for row in weighted]).T
        pull = np.array([np.bincount(group, row * errors) for row in weighted]).T - prior * moved
        step = np.linalg.solve(hessian + np.diag(prior), pull[..., None])[..., 0]
        moved += step
        position = position + (step.T[:, group] * terms).sum(axis=0)
        target = target - (step @ offsets)[group]
    errors = _finite(target - optics.refraction(position), LARGEST)
    return RobustFit(errors, optics.power_for(position, target), len(terms))


def robust_sd(errors: Floats) -> float:
    """Of errors whose centre is zero."""
    middle = len(errors) // 2
    return MAD_TO_SD * float(np.partition(np.abs(errors), middle)[middle])


def group_medians(values: Floats, group: Ints) -> Floats:
    """Of two middle values the one nearer zero, so that one gross error in a pair does not condemn both."""
    sizes = np.bincount(group)
    spacing = 4 * LARGEST
    ordered = np.sort(np.clip(_finite(values, 0), -LARGEST, LARGEST) + spacing * group)
    starts = np.cumsum(sizes) - sizes
    low, high = (
        ordered[starts + middle] - spacing * np.arange(len(sizes))
        for middle in (np.maximum(sizes - 1, 0) // 2, sizes // 2)
    )
    return np.where(np.abs(low) < np.abs(high), low, high)


def _finite(values: Floats, otherwise: float) -> Floats:
    return np.where(np.isfinite(values), values, otherwise)
