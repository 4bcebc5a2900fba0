"""Which constants to enter: all of a triplet as fitted, or only the one that shifts the lens."""

from dataclasses import dataclass, replace
from typing import Literal

from iolopt.arrays import Floats
from iolopt.calibration.fit import Fit
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem
from iolopt.fitting.rounding import round_constants
from iolopt.fitting.solve import solve
from iolopt.fitting.uncertainty import held_out_errors
from iolopt.formulas.formula import Formula
from iolopt.formulas.model import LensModel
from iolopt.settings import Settings
from iolopt.stats.metrics import rms

SMALL_GROUP = 500


@dataclass(frozen=True)
class Recommendation:
    constants: dict[str, float]  # rounded
    form: Literal["all constants", "one constant"]
    eyes: int  # fewer than the group's after a drift
    # On patients left out of the fit, for each form that was tried.
    held_out_rms: dict[str, float]


def recommend(fit: Fit[Formula], held: Floats, settings: Settings) -> tuple[Recommendation, Floats]:
    """The form that does better on new patients, with its held-out errors. The fit must be beyond doubt.

    The one-constant form keeps the others at `held`.
    """
    assert fit.solution is not None
    formula, problem, constants = fit.formula, fit.problem, fit.solution.constants
    errors = held_out_errors(problem, constants, fit.patient, settings.seed)
    scores = {"all constants": float(rms(errors))}
    if formula.shift and len(constants) > 1 and len(fit.eyes) < SMALL_GROUP:
        shift = formula.constant_names.index(formula.shift)
        simple = _one_constant(problem, held, shift)
        solution = solve(simple, replace(settings, solver="auto"))
        simple_errors = held_out_errors(simple, solution.constants, fit.patient, settings.seed)
        scores["one constant"] = float(rms(simple_errors))
        sound = solution.converged and not simple.on_bound(solution.constants).any()
        if sound and scores["one constant"] < scores["all constants"]:
            constants = held.copy()
            constants[shift] = round(float(solution.constants[0]), formula.constants[shift].decimals)
            return Recommendation(formula.named(constants), "one constant", len(fit.eyes), scores), simple_errors
    rounded = formula.named(round_constants(formula, problem, constants))
    return Recommendation(rounded, "all constants", len(fit.eyes), scores), errors


def _one_constant(problem: Problem, held: Floats, free: int) -> Problem:
    assert isinstance(problem.model, LensModel)
    objective = OBJECTIVES["mean"] if problem.objective.needs_several_constants else problem.objective
    start, lower, upper = (values[[free]] for values in (problem.start, problem.lower, problem.upper))
    return Problem(problem.model.with_only(free, held), problem.observed, start, lower, upper, objective)
