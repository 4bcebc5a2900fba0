"""One formula's constants for one group, with how sure they are and whether to adopt them."""

from dataclasses import dataclass, field

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.calculator_check import CalculatorCheck
from iolopt.calibration.fit import Fit, near_zero_power
from iolopt.calibration.practice import Practice
from iolopt.calibration.recommendation import Recommendation, recommend
from iolopt.calibration.typical_eyes import NAMED_LENGTHS, typical_model
from iolopt.calibration.verdict import Advice, Verdict, keep_or_change, reasons_to_withhold, withheld
from iolopt.cohort.describe import Ranges, scope
from iolopt.fitting.problem import Solution
from iolopt.fitting.uncertainty import uncertainty
from iolopt.formulas.cornea import Cornea
from iolopt.formulas.formula import Formula
from iolopt.plain import DETAIL
from iolopt.settings import Settings
from iolopt.stats.metrics import Metrics, summarise

Intervals = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class SolverRun:
    name: str
    objective: float
    converged: bool
    stopped: str
    iterations: int
    evaluations: int


@dataclass(frozen=True)
class Current:
    constants: dict[str, float]
    metrics: Metrics


@dataclass(frozen=True)
class WeakLenses:
    """The mean error of weak lenses of one sign, with constants that were not fitted to them."""

    powers: str
    eyes: int
    dioptres: float
    constants: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class OptimiseResult:
    group: dict[str, str]
    formula: str
    eyes: int
    constants: dict[str, float] | None
    rounded: dict[str, float] | None
    intervals: Intervals | None
    prediction_margins: dict[str, float] | None  # ± dioptres, for a short, an average and a long eye
    metrics: Metrics | None
    current: Current | None
    advice: Advice | None
    verdict: Verdict | None
    drifted: bool  # the verdict and the recommendation then rest on the eyes since
    recommended: Recommendation | None
    calculator_checks: list[CalculatorCheck]
    flags: list[str]
    notes: list[str]
    weak_lenses: list[WeakLenses]
    solver: SolverRun | None
    lenses: list[str]
    ranges: Ranges
    cornea: Cornea | None
    sum_of_segments: bool
    fit: Fit[Formula] = field(metadata=DETAIL, repr=False, compare=False)


def result_of(fit: Fit[Formula], recent: Fit[Formula], practice: Practice, settings: Settings) -> OptimiseResult:
    """`recent` is the fit since a drift, on which the advice rests, or else `fit` itself."""
    formula, eyes, solution = fit.formula, fit.eyes, fit.solution
    used, checks = practice.in_use.get(formula.name), practice.checks[formula.name]
    today = formula.vector(used.today) if used else None
    held = formula.start if today is None else today
    mismatches = list(dict.fromkeys([check.sentence for check in checks if check.cause] + practice.wrong_index))
    # With the wrong cornea or formula, the fitted constant would be wrong in the clinic's calculator too.
    transfers = not practice.wrong_index and all(check.cause in (None, "another constant") for check in checks)
    recommended, errors_new = recommend(recent, held, settings) if transfers and not recent.doubts else (None, None)

    verdict = None
    if today is not None:
        reasons = recent.doubts + mismatches + reasons_to_withhold(recent.eyes, settings)
        if reasons or recommended is None or errors_new is None:
            verdict = withheld(len(recent.eyes), reasons, settings)
        else:
            new = formula.text(formula.vector(recommended.constants))
            verdict = keep_or_change(
                recent.eyes, recent.problem.errors(today), errors_new, formula.text(today), new, settings
            )
    intervals, margins = certainty(fit, settings)
    return OptimiseResult(
        group=fit.group.labels,
        formula=formula.name,
        eyes=len(eyes),
        constants=fit.constants,
        rounded=fit.rounded if transfers else None,
        intervals=intervals,
        prediction_margins=margins,
        metrics=summarise(fit.errors) if solution else None,
        current=Current(used.today, summarise(fit.problem.errors(held))) if used and len(eyes) else None,
        advice=verdict.advice if verdict else None,
        verdict=verdict,
        drifted=recent is not fit,
        recommended=recommended,
        calculator_checks=checks,
        flags=list(dict.fromkeys(fit.doubts + mismatches + (verdict.reasons if verdict else []))),
        notes=formula.notes(eyes),
        weak_lenses=_weak_lenses(fit, held) if near_zero_power(eyes) else [],
        solver=_solver_run(settings.solver, solution) if solution else None,
        **scope(fit),
        fit=fit,
    )


def certainty(fit: Fit[Formula], settings: Settings) -> tuple[Intervals | None, dict[str, float] | None]:
    """Each constant's interval, and the margin of the prediction for a short, an average and a long eye."""
    spread = uncertainty(fit.problem, fit.solution.constants, fit.patient, settings.seed) if fit.solution else None
    if spread is None or fit.solution is None or not np.isfinite(spread.covariance).all():
        return None, None
    constants, half_widths = fit.solution.constants, spread.half_widths(settings.level)
    ends = zip((constants - half_widths).tolist(), (constants + half_widths).tolist(), strict=True)
    slopes = typical_model(fit, constants, np.array([*NAMED_LENGTHS.values()])).jacobian(constants)
    margins = spread.half_widths(settings.level, slopes).tolist()
    return dict(zip(fit.formula.constant_names, ends, strict=True)), dict(zip(NAMED_LENGTHS, margins, strict=True))


def _solver_run(name: str, run: Solution) -> SolverRun:
    return SolverRun(name, run.objective, run.converged, run.stopped, run.iterations, run.evaluations)


def _weak_lenses(fit: Fit[Formula], constants: Floats) -> list[WeakLenses]:
    errors, power = fit.problem.errors(constants), fit.eyes.iol_power
    return [
        WeakLenses(sign, int(chosen.sum()), float(errors[chosen].mean()), fit.formula.named(constants))
        for sign, chosen in (("plus", power >= 0), ("minus", power < 0))
        if chosen.any()
    ]
