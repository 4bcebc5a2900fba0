"""An estimate of the constant of a formula that we cannot calculate, from its predictions alone."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import fit_group
from iolopt.calibration.in_use import in_use
from iolopt.calibration.practice import Practice
from iolopt.calibration.verdict import Advice, Verdict, keep_or_change, reasons_to_withhold, withheld
from iolopt.cohort.load import Group
from iolopt.cohort.robust_fit import robust_sd
from iolopt.cohort.screening import LIMIT_IN_SDS, SMALLEST_LIMIT
from iolopt.eyes import Eyes
from iolopt.fitting.uncertainty import held_out_errors, uncertainty
from iolopt.formulas.anchored import anchored_formula
from iolopt.formulas.srkt import MM_PER_A_CONSTANT
from iolopt.names import named_rows
from iolopt.settings import Settings
from iolopt.settings.clinic import CalculatorSettings, LensSettings
from iolopt.stats.metrics import median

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
class ColumnEstimate:
    group: dict[str, str]
    formula: str  # the column's header
    eyes: int
    constant: str
    mm_per_unit: float  # assumed
    current: float | None
    notes: list[str]
    estimated: float | None
    shift: Shift | None
    advice: Advice
    verdict: Verdict


def estimate(header: str, group: Group, practice: Practice, settings: Settings) -> ColumnEstimate:
    lens, recorded = practice.lens, practice.undisclosed[header]
    name, scale = _constant_and_scale(header, group.eyes, lens, recorded, settings)
    used = in_use(header, group.eyes, lens, name if recorded else None)
    today = used.today[name] if used else None
    eyes = _as_of_today(header, group.eyes, scale * (used.today[name] - used.by_eye[name]) if used else 0.0)
    eyes, notes = (eyes, []) if settings.keep_gross_errors else _without_slips(header, eyes)
    exact = replace(settings, objective="mean", solver="auto")
    fit = fit_group(Group(group.labels, eyes), anchored_formula(header), exact)
    reasons = fit.doubts + reasons_to_withhold(eyes, settings) + practice.wrong_index
    dated = any(header in earlier for earlier in lens.used_before.values())
    if recorded and not used:
        reasons.append(f"constant_used has several values. Give today's under 'current' as {header}: {{{name}: ...}}.")
    elif practice.constants_have_changed and not (recorded or dated):
        reasons.append(
            "Another formula's constant has changed during these surgeries, so this one's may have too. "
            "Give its earlier value under 'used_before', even if it is the same."
        )
    spread = None if reasons or not fit.solution else uncertainty(fit.problem, fit.solution.constants, fit.patient, 0)
    described = partial(ColumnEstimate, group.labels, header, len(eyes), name, scale, today, notes)
    if spread is None or fit.solution is None:
        return described(None, None, "withheld", withheld(len(eyes), reasons, settings))

    mm, half_width = float(fit.solution.constants[0]), float(spread.half_widths(settings.level)[0])
    low, high = mm - half_width, mm + half_width
    errors_now = fit.problem.errors(np.zeros(1))
    shift = Shift(float(errors_now.mean()), mm, (low, high), mm / scale, (low / scale, high / scale))
    estimated = None if today is None else today + shift.units
    new = f"about {name} = {estimated:.2f}" if estimated is not None else f"today's {name} {shift.units:+.2f}"
    errors_new = held_out_errors(fit.problem, fit.solution.constants, fit.patient, 0)
    now = f"today's {name}" if today is None else f"{name} = {today:.2f}"
    verdict = keep_or_change(eyes, errors_now, errors_new, now, f"{new} (an estimate)", settings)
    if verdict.advice == "change" and not recorded:
        notes.append(
            f"It takes every prediction {'without a dated constant ' if dated else ''}to be made with {now}. When you "
            "change, keep the old value under 'used_before', or the next run will advise the same step again."
        )
    return described(estimated, shift, verdict.advice, verdict)


def _without_slips(header: str, eyes: Eyes) -> tuple[Eyes, list[str]]:
    """These eyes passed screening, so a gross miss is the column's alone, and would decide the mean."""
    if not len(eyes):
        return eyes, []
    errors = eyes.seq - eyes.predictions[header]
    errors -= median(errors)
    slips = np.abs(errors) > max(SMALLEST_LIMIT, LIMIT_IN_SDS * robust_sd(errors))
    notes = [f"Its prediction is grossly off in {named_rows(eyes.row[slips].tolist())}, which the estimate leaves out."]
    return eyes.take(~slips), notes if slips.any() else []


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
