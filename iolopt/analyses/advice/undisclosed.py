"""An estimate of the constant of a formula that we cannot calculate, from its predictions alone."""

from dataclasses import dataclass, replace

import numpy as np

from iolopt.analyses.advice.verdict import Advice, Verdict, keep_or_change, reasons_to_withhold, withheld
from iolopt.analyses.cohort import Group
from iolopt.analyses.current import in_use
from iolopt.analyses.fit import fit_group
from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.fitting.uncertainty import held_out_errors, uncertainty
from iolopt.formulas.anchored import anchored_formula
from iolopt.formulas.srkt import MM_PER_A_CONSTANT
from iolopt.settings import Settings
from iolopt.settings.clinic import CalculatorSettings, LensSettings

# No constant in millimetres comes near this, and no A-constant lies below it.
LOWEST_A_CONSTANT = 90


@dataclass(frozen=True)
class Shift:
    """The change that zeroes the mean error, in three units."""

    dioptres: float
    mm: float
    mm_interval: tuple[float, float]
    units: float
    units_interval: tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    group: dict[str, str]
    formula: str  # the column's header
    eyes: int
    constant: str
    mm_per_unit: float  # assumed
    current: float | None
    estimated: float | None
    shift: Shift | None
    advice: Advice
    verdict: Verdict


def estimate(header: str, group: Group, lens: LensSettings, recorded: bool, settings: Settings) -> Estimate:
    """`recorded` says that `constant_used` holds this calculator's constant."""
    name, scale = _constant_and_scale(header, group.eyes, lens, recorded, settings)
    used = in_use(header, group.eyes, lens, name if recorded else None)
    today = used.today[name] if used else None
    eyes = _as_of_today(header, group.eyes, scale * (used.today[name] - used.by_eye[name]) if used else 0.0)
    exact = replace(settings, objective="mean", solver="auto")
    fit = fit_group(Group(group.labels, eyes), anchored_formula(header), exact)
    reasons = fit.doubts + reasons_to_withhold(eyes, settings)
    if recorded and not used:
        reasons.append(f"constant_used has several values. Give today's under 'current' as {header}: {{{name}: ...}}.")
    spread = None if reasons or not fit.solution else uncertainty(fit.problem, fit.solution.constants, fit.patient, 0)
    if spread is None or fit.solution is None:
        verdict = withheld(len(eyes), reasons, settings)
        return Estimate(group.labels, header, len(eyes), name, scale, today, None, None, verdict.advice, verdict)

    mm, half_width = float(fit.solution.constants[0]), float(spread.half_widths(settings.level)[0])
    low, high = mm - half_width, mm + half_width
    errors_now = fit.problem.errors(np.zeros(1))
    shift = Shift(float(errors_now.mean()), mm, (low, high), mm / scale, (low / scale, high / scale))
    estimated = None if today is None else today + shift.units
    new = f"about {name} = {estimated:.2f}" if estimated is not None else f"today's {name} {shift.units:+.2f}"
    errors_new = held_out_errors(fit.problem, fit.solution.constants, fit.patient, 0)
    verdict = keep_or_change(eyes, errors_now, errors_new, f"{new} (an estimate)", settings)
    return Estimate(group.labels, header, len(eyes), name, scale, today, estimated, shift, verdict.advice, verdict)


def _constant_and_scale(
    header: str, eyes: Eyes, lens: LensSettings, recorded: bool, settings: Settings
) -> tuple[str, float]:
    in_mm = recorded and np.nanmax(eyes.constant_used, initial=0) < LOWEST_A_CONSTANT
    ((name, value),) = lens.current.get(header, {"constant": 0} if in_mm else {"A": LOWEST_A_CONSTANT}).items()
    chosen = settings.calculators.get(header, CalculatorSettings()).mm_per_unit
    return name, chosen or (MM_PER_A_CONSTANT if value >= LOWEST_A_CONSTANT else 1.0)


def _as_of_today(header: str, eyes: Eyes, mm_since: Floats | float) -> Eyes:
    """The eyes that have a prediction, with it moved to what today's constant would have given."""
    model = anchored_formula(header).model(eyes)
    moved = model.optics.refraction(model.base + mm_since)
    return replace(eyes, predictions={header: moved}).take(~np.isnan(moved))
