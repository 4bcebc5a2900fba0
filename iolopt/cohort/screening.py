"""Gross errors: eyes that no formula can explain."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Bools, Floats, Ints
from iolopt.cohort.robust_fit import MAD_TO_SD, RobustFit, group_medians, robust_fit, robust_sd
from iolopt.eyes import Eyes
from iolopt.formulas import DEFAULT_FORMULAS

LIMIT_IN_SDS = 4
SMALLEST_LIMIT = 2.5  # D
OWN_CENTRE = 5  # eyes
OWN_SCALE = 20  # a smaller group borrows the SD of all eyes

# For telling which value is mistyped.
USUAL_REFRACTION = -0.5
FITS_WITHIN = 1.25  # D
ORDINARY = {"al": (20.5, 28.0), "r": (6.9, 8.8)}


class Judgement(NamedTuple):
    """One formula's robust fit. Its arrays are for the eyes that it is able to serve."""

    able: Bools
    fit: RobustFit
    sd: Floats  # the robust SD of each eye's group


def judgements(eyes: Eyes, group: Ints) -> Iterator[Judgement]:
    """By every formula that the columns allow and, for eyes that allow none, by the columns of predictions."""
    judged = np.zeros(len(eyes), dtype=bool)
    for formula in DEFAULT_FORMULAS:
        able = eyes.has([*formula.needs, "iol_power", "seq"])
        if able.any():
            judged |= able
            own = _without_gaps(group[able])
            with np.errstate(all="ignore"):
                fit = robust_fit(formula, eyes.take(able), own)
            yield _judgement(able, fit, own)
    for predicted in eyes.predictions.values():
        errors = eyes.seq - predicted
        able = ~judged & ~np.isnan(errors)
        if able.any():
            yield _judgement(able, RobustFit(errors[able], np.full(able.sum(), np.nan), 1), _without_gaps(group[able]))


def gross_errors(eyes: Eyes, judged: Iterable[Judgement]) -> tuple[Ints, list[str]]:
    """The positions of the eyes that every formula misses, and a reason for each.

    The limit comes from the formula that scatters least, since a poor one would excuse anything.
    """
    error, sd, power = (np.full(len(eyes), value) for value in (np.inf, np.inf, np.nan))
    for able, fit, own_sd in judged:
        sd[able] = np.minimum(sd[able], own_sd)
        nearer = np.abs(fit.errors) < np.abs(error[able])
        positions = np.flatnonzero(able)[nearer]
        error[positions], power[positions] = fit.errors[nearer], fit.fitting_power[nearer]
        if (np.abs(error) <= SMALLEST_LIMIT).all():
            break
    gross = np.flatnonzero(np.abs(error) > np.maximum(LIMIT_IN_SDS * sd, SMALLEST_LIMIT))
    columns = (error, power, eyes.iol_power, eyes.seq, eyes.target, eyes.al, eyes.r)
    return gross, [_reason(*values) for values in zip(*(column[gross].tolist() for column in columns), strict=True)]


def _without_gaps(group: Ints) -> Ints:
    return (np.cumsum(np.bincount(group) > 0) - 1)[group]


def _judgement(able: Bools, fit: RobustFit, group: Ints) -> Judgement:
    """An offset that a whole group shares, as lenses near zero power do, is no error of any one eye."""
    sizes = np.bincount(group)
    errors = fit.errors - np.where(sizes >= OWN_CENTRE, group_medians(fit.errors, group), 0)[group]
    borrowed = robust_sd(errors) if len(errors) >= OWN_CENTRE else 0
    sd = np.where(sizes >= OWN_SCALE, MAD_TO_SD * group_medians(np.abs(errors), group), borrowed)
    return Judgement(able, fit._replace(errors=errors), sd[group])


def _reason(error: float, fitting: float, power: float, seq: float, target: float, al: float, r: float) -> str:
    suspect = _suspect(error, fitting, power, seq, target, al, r)
    return f"a gross error: every formula misses by {abs(error):.1f} D or more. {suspect}"


def _suspect(error: float, fitting: float, power: float, seq: float, target: float, al: float, r: float) -> str:
    """The lens was chosen for the true biometry, so a prediction near the target clears the power and the biometry."""
    predicted, aim = seq - error, USUAL_REFRACTION if np.isnan(target) else target
    if abs(seq + predicted) < FITS_WITHIN / 2 and abs(predicted - aim) < abs(seq - aim):
        return f"The sign of the SEQ {seq:+.2f} looks reversed"
    if abs(predicted - aim) < min(abs(seq - aim), 2 * FITS_WITHIN):
        return f"The SEQ {seq:+.2f} looks mistyped, unless it was a true surprise"
    if np.isnan(fitting):
        return "Check the refraction and the predictions"
    for slip in (10 * power, power / 10, -power):
        if abs(slip - fitting) < 2 * FITS_WITHIN:
            return f"The IOL power {power:g} looks mistyped for {slip:g}"
    # An unusual eye is suspect only if its size pushes the fitting power away from the recorded one.
    if (al > ORDINARY["al"][1] and fitting < power > 12) or (al < ORDINARY["al"][0] and fitting > power < 25):
        return f"The AL {al:g} looks mistyped"
    if (r < ORDINARY["r"][0] and fitting < power) or (r > ORDINARY["r"][1] and fitting > power):
        return f"The corneal radius {r:.2f} mm (K {337.5 / r:.1f}) looks mistyped"
    return f"The IOL power {power:g} or else the biometry looks mistyped: a power of about {fitting:.1f} would fit"
