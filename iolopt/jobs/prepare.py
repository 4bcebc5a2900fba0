"""What the jobs do before their own work: take the settings that they need, and choose the formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from iolopt.audience import option
from iolopt.cohort.load import SURGERY, Cohort, load_cohort
from iolopt.errors import InputError
from iolopt.findings.run import ObjectiveNeedsTriplet
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.solve import check_solver
from iolopt.formulas import CLINIC, FORMULAS, formula_named
from iolopt.formulas.formula import Formula
from iolopt.intake.read import Data
from iolopt.jobs import JOBS
from iolopt.settings import Settings
from iolopt.settings.resolve import Config, resolve_settings
from iolopt.wording.run import needs_triplet

Formulas = Sequence[str | Formula] | None


def settings_for(command: str, config: Config, options: Mapping[str, Any]) -> Settings:
    job, settings = JOBS[command], resolve_settings(config, **options)
    given = resolve_settings(**{key: options.get(key) for key in job.passes_over})
    settings = replace(settings, **{key: getattr(given, key) for key in job.passes_over})
    if not job.has_clinic:
        named = [name for name in settings.formulas if options.get("formulas") or name != CLINIC]
        settings = replace(settings, formulas=tuple(formula_named(name).name for name in named))
    if (options.get("alarms") or {}).get("fail_on"):
        return settings
    watched = tuple(name for name in settings.alarms.fail_on if name in job.alarms)
    return replace(settings, alarms=replace(settings.alarms, fail_on=watched))


def fitting_settings(
    command: str, config: Config, formulas: Formulas, options: Mapping[str, Any]
) -> tuple[Settings, list[Formula]]:
    """Names of formulas are settings. A user's own formulas are not, and come back beside them."""
    formulas = [formulas] if isinstance(formulas, str | Formula) else formulas
    names = [formula for formula in formulas if isinstance(formula, str)] if formulas else None
    own = [formula for formula in formulas or () if isinstance(formula, Formula)]
    settings = settings_for(command, config, {**options, "formulas": names})
    check_solver(settings.solver, settings.objective)
    for name in settings.formulas:
        if unserved := _unserved(FORMULAS[name], settings):
            raise InputError(
                f"{needs_triplet(unserved)} Choose haigis or castrop, or use {option('objective', 'mean')}."
            )
    taken = [*settings.predictions, *(formula.name for formula in own)]
    if repeated := [formula.name for formula in own if taken.count(formula.name) > 1]:
        raise InputError(f"Two formulas or columns are called '{repeated[0]}'. Give your formula another name.")
    return settings, own


def fitting_cohort(
    data: Data, settings: Settings, own: Sequence[Formula], needs: Sequence[str] = SURGERY
) -> Cohort[Formula]:
    """With the formulas that the objective can be used for. The others get a note."""
    cohort = load_cohort(data, settings, own, needs)
    unserved = [_unserved(formula, settings) for formula in cohort.formulas]
    if unserved and unserved[0] and all(unserved) and not settings.compare.only_predictions:
        raise InputError(f"{needs_triplet(unserved[0])} Use {option('objective', 'mean')}, or add ACD for Haigis.")
    cohort.ledger.findings += filter(None, unserved)
    return replace(cohort, formulas=[formula for formula, no in zip(cohort.formulas, unserved, strict=True) if not no])


def _unserved(formula: Formula, settings: Settings) -> ObjectiveNeedsTriplet | None:
    if OBJECTIVES[settings.objective].needs_several_constants and len(formula.constants) == 1:
        return ObjectiveNeedsTriplet(formula=formula.name, objective=settings.objective)
    return None
