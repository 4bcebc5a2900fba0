"""What can be said of a new eye without any past one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.findings.jobs import FormulasDisagree, UnnaturalCornea
from iolopt.formulas import DEFAULT_FORMULAS
from iolopt.jobs.predict.predictor import Flags

# Natural corneas flatten with length until about 25.5 mm. Eyes that are longer grew so from behind.
AVERAGE_AL, AVERAGE_K, K_PER_MM, K_SD = 23.6, 43.7, -0.55, 1.35
FLATTEST, STEEPEST = -2.4, 3.2  # SDs
BACK_RATIOS = (0.76, 0.95)

MOST_DISAGREEMENT = 0.5  # D
AVERAGE_POWER = 21.0  # D, for emmetropia


def unnatural_corneas(eyes: Eyes) -> Flags:
    k, ratio = eyes.k, eyes.r_back / eyes.r
    scores = (k - _usual_k(eyes.al)) / K_SD
    signs = [scores < FLATTEST, scores > STEEPEST, (ratio < BACK_RATIOS[0]) | (ratio > BACK_RATIOS[1])]
    for position in np.flatnonzero(np.any(signs, axis=0)).tolist():
        yield (
            position,
            UnnaturalCornea(
                because="flat" if signs[0][position] else "steep" if signs[1][position] else "back",
                k=float(k[position]),
                al=float(eyes.al[position]),
            ),
        )


def disagreements(eyes: Eyes, given: Sequence[Floats]) -> Flags:
    """Of the `given` formulas' refractions with one lens, or of the published ones in a usual eye of this length."""
    spread = np.fmax(np.fmax.reduce(given) - np.fmin.reduce(given), _usual_spread(eyes.al))
    for position in np.flatnonzero(spread > MOST_DISAGREEMENT).tolist():
        yield position, FormulasDisagree(al=float(eyes.al[position]), dioptres=float(spread[position]))


def _usual_k(al: Floats) -> Floats:
    return AVERAGE_K + K_PER_MM * (np.clip(al, 21, 25.5) - AVERAGE_AL)


def _usual_spread(lengths: Floats) -> Floats:
    """With constants that make the formulas agree in an average eye, which stands first."""
    al = np.append(AVERAGE_AL, lengths)
    r, acd, none = 337.5 / _usual_k(al), 3.13 + 0.13 * (np.clip(al, 20, 27) - AVERAGE_AL), np.zeros(len(al))
    eyes = Eyes.of(len(al), al=al, r1=r, r2=r, acd=acd, lt=4.6 - 0.3 * (acd - 3.13), iol_power=none + AVERAGE_POWER)
    models = [formula.model(eyes) for formula in DEFAULT_FORMULAS]
    positions = []
    for formula, model in zip(DEFAULT_FORMULAS, models, strict=True):
        own = model.position(formula.start)
        positions.append(own + model.take(np.arange(1)).position_for(formula.start, none[:1]) - own[0])
    power = models[0].optics.power_for(positions[0], none)
    return np.ptp(
        [replace(it.optics, power=power).refraction(own) for it, own in zip(models, positions, strict=True)], 0
    )[1:]
