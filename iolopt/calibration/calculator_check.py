"""Whether our formula is the one in the clinic's calculator. A constant is only good in that one."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.in_use import InUse
from iolopt.eyes import Eyes
from iolopt.fitting.newton import least_absolute
from iolopt.fitting.problem import Problem
from iolopt.fitting.rounding import round_constants
from iolopt.formulas.formula import LensFormula
from iolopt.names import named_rows

# Devices print two decimals, and average the two meridians in slightly different ways.
TOLERANCE = 0.05
MOST_BIAS = 0.025
LEAST_AGREEING = 0.95
FEWEST_TO_IDENTIFY = 10
USUAL_INDEX, OTHER_INDICES = 1.3375, (1.332, 1.3315, 1.336)
# Later formulas that carry an earlier one's name.
DESCENDANTS = re.compile(r"qst|haigisl(?![a-z])|holladay(2|ii)")

Cause = Literal["keratometer index", "another constant", "formula variant"]


@dataclass(frozen=True)
class CalculatorCheck:
    column: str
    eyes: int
    differing: int  # by more than the tolerance
    median_difference: float  # the column minus ours
    cause: Cause | None  # None where the two match
    sentence: str


def named_in(header: str, formula: LensFormula) -> bool:
    letters = re.sub(r"[^a-z0-9]", "", header.casefold())
    return formula.name.rstrip("1") in letters and not DESCENDANTS.search(letters)


def check_calculator(header: str, formula: LensFormula, eyes: Eyes, used: InUse) -> CalculatorCheck | None:
    """Compare eye by eye, each with the constants that chose its lens. None if no eye can be compared."""
    constants = np.array([used.by_eye[name] for name in formula.constant_names]).T
    known = ~np.isnan(eyes.predictions[header] + constants.sum(axis=1))
    if not known.any():
        return None
    eyes, constants = eyes.take(known), constants[known]
    differences = _differences(header, formula, eyes, constants)
    differing, median = int(np.sum(np.abs(differences) > TOLERANCE)), float(np.median(differences))
    counts = f"{differing} of {len(eyes)} eyes differ by more than {TOLERANCE:g} D"
    if _agree(differences):
        sentence = f"The column '{header}' matches our {formula.title}: {counts}."
        return CalculatorCheck(header, len(eyes), differing, median, None, sentence)
    if _other_lenses(header, formula, eyes, constants, differences):
        rows = named_rows(eyes.row[np.abs(differences) > TOLERANCE].tolist())
        sentence = f"The column '{header}' matches our {formula.title}, but in {rows} it is for another lens power."
        return CalculatorCheck(header, len(eyes), differing, median, None, sentence)
    cause, explanation = _diagnose(header, formula, eyes, constants)
    sentence = (
        f"The column '{header}' does not match our {formula.title}: {counts} (median {median:+.2f} D). {explanation}"
    )
    return CalculatorCheck(header, len(eyes), differing, median, cause, sentence)


def identified(check: CalculatorCheck) -> bool:
    """Whether the numbers alone show that the column is this formula."""
    return check.eyes >= FEWEST_TO_IDENTIFY and check.cause != "formula variant"


def _other_lenses(header: str, formula: LensFormula, eyes: Eyes, constants: Floats, differences: Floats) -> bool:
    """Whether most eyes agree, and the rest would with a neighbouring lens, as when the surgeon chose another."""
    others = [replace(eyes, iol_power=eyes.iol_power + step) for step in (-1, -0.5, 0.5, 1)]
    nearest = np.min(
        np.abs([differences, *(_differences(header, formula, other, constants) for other in others)]), axis=0
    )
    return bool(np.mean(np.abs(differences) <= TOLERANCE) > 0.5 and np.mean(nearest <= MOST_BIAS) >= LEAST_AGREEING)


def _diagnose(header: str, formula: LensFormula, eyes: Eyes, constants: Floats) -> tuple[Cause, str]:
    for other in OTHER_INDICES:
        for ours, theirs in ((USUAL_INDEX, other), (other, USUAL_INDEX)):
            ratio = (theirs - 1) / (ours - 1)
            if _agree(_differences(header, formula, replace(eyes, r1=ratio * eyes.r1, r2=ratio * eyes.r2), constants)):
                return "keratometer index", (
                    f"The likely cause is the keratometer index: they match if K values read with {ours:g} "
                    f"are read with {theirs:g}. Check the device's index and --keratometer-index."
                )

    model, column = formula.model(eyes), eyes.predictions[header]
    with np.errstate(all="ignore"):
        problem = Problem(model, column, formula.start, *formula.bounds({}))
        fitted = least_absolute(problem, constants[0], precision=1e-3).constants[0]
    if _agree(problem.errors(fitted)):
        return "another constant", (
            f"The likely cause is another constant: the column was calculated with about "
            f"{formula.text(round_constants(formula, problem, fitted))}. "
            "Correct the current constants, or date them under 'used_before'."
        )
    if _few_positions(model.position_for(fitted, column) - model.position(fitted)):
        return "another constant", (
            "The likely cause is that the constant was not the same for all eyes. "
            "Date the earlier ones under 'used_before', or add the column constant_used."
        )
    apart = np.abs(problem.errors(fitted)) > TOLERANCE
    where = f", and differ at AL {eyes.al[apart].min():.1f} to {eyes.al[apart].max():.1f} mm" if apart.any() else ""
    return "formula variant", (
        f"The likely cause is a formula variant: no constant makes the two agree{where}. "
        "Give the column's formula as 'undisclosed' under 'calculators' for an estimate that holds in that calculator."
    )


def _differences(header: str, formula: LensFormula, eyes: Eyes, constants: Floats) -> Floats:
    model = formula.model(eyes)
    position = model.base + np.vecdot(constants, model.terms.T)
    return eyes.predictions[header] - model.optics.refraction(position) - constants @ model.offsets


def _agree(differences: Floats) -> bool:
    return bool(
        np.mean(np.abs(differences) <= TOLERANCE) >= LEAST_AGREEING and abs(np.median(differences)) <= MOST_BIAS
    )


def _few_positions(shifts: Floats, width: float = 0.02, most: int = 3) -> bool:
    """Whether nearly all eyes' lenses are shifted by one of a few amounts, each shared by many eyes."""
    left = np.sort(shifts[np.isfinite(shifts)])
    for _ in range(most):
        ends = np.searchsorted(left, left + width)
        sizes = ends - np.arange(len(left))
        if len(left) and sizes.max() >= max(5, 0.05 * len(shifts)):
            left = np.delete(left, slice(sizes.argmax(), ends[sizes.argmax()]))
    return len(left) <= (1 - LEAST_AGREEING) * len(shifts)
