"""The constants to enter from a group's own eyes alone: all of a triplet, or only the one that shifts the lens."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import Fit
from iolopt.calibration.recommendation import Proposal, Recommendation, average_slopes
from iolopt.cohort.lengths import unusual_range
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem
from iolopt.fitting.rounding import round_constants
from iolopt.fitting.solve import solve
from iolopt.fitting.uncertainty import Uncertainty, held_out_errors, uncertainty
from iolopt.formulas.formula import Formula
from iolopt.formulas.model import LensModel
from iolopt.settings import Settings
from iolopt.stats.metrics import rms

SMALL_GROUP = 500


class Form(NamedTuple):
    constants: Floats
    held_out: Floats
    free: list[int]
    spread: Uncertainty | None  # of the free constants


def propose_own(fit: Fit[Formula], held: Floats, settings: Settings) -> Proposal:
    """The form that does better on new patients. The fit must be beyond doubt.

    The one-constant form keeps the others at `held`.
    """
    forms = {"all constants": _whole(fit)}
    if (
        fit.formula.shift
        and len(held) > 1
        and len(fit.eyes) < SMALL_GROUP
        and (form := _shift_alone(fit, held, settings))
    ):
        forms["one constant"] = form
    scores = {name: float(rms(form.held_out)) for name, form in forms.items()}
    simple = scores.get("one constant", np.inf) < scores["all constants"]
    name: Literal["all constants", "one constant"] = "one constant" if simple else "all constants"
    form, lengths = forms[name], unusual_range(fit.eyes.al)
    slopes = average_slopes(fit, form.constants, lengths)[form.free]
    margin = float(form.spread.half_widths(settings.level, slopes)[0]) if form.spread else None
    recommended = Recommendation(fit.formula.named(form.constants), name, len(fit.eyes), scores, margin, lengths, None)
    return Proposal(recommended, fit, form.held_out)


def _whole(fit: Fit[Formula]) -> Form:
    assert fit.solution is not None
    constants = fit.solution.constants
    errors = held_out_errors(fit.problem, constants, fit.patient, fit.seed)
    return Form(
        round_constants(fit.formula, fit.problem, constants), errors, list(range(len(constants))), fit.uncertainty
    )


def _shift_alone(fit: Fit[Formula], held: Floats, settings: Settings) -> Form | None:
    whole, shift = fit.problem, fit.formula.constant_names.index(fit.formula.shift or "")
    assert isinstance(whole.model, LensModel)
    objective = OBJECTIVES["mean"] if whole.objective.needs_several_constants else whole.objective
    start, lower, upper = (values[[shift]] for values in (whole.start, whole.lower, whole.upper))
    problem = Problem(whole.model.with_only([shift], held), whole.observed, start, lower, upper, objective)
    solution = solve(problem, replace(settings, solver="auto"))
    if not solution.converged or problem.on_bound(solution.constants).any():
        return None
    constants = held.copy()
    constants[shift] = round(float(solution.constants[0]), fit.formula.constants[shift].decimals)
    found = problem, solution.constants, fit.patient, fit.seed
    return Form(constants, held_out_errors(*found), [shift], uncertainty(*found))
