"""What the jobs do before their own work: take the settings that they need, and choose the formulas."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from iolopt.audience import on_command_line, option
from iolopt.cohort.load import SURGERY, Cohort, load_cohort
from iolopt.errors import InputError
from iolopt.findings.run import ObjectiveNeedsTriplet
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.solve import check_solver
from iolopt.formulas import CLINIC, FORMULAS, formula_named
from iolopt.formulas.black_box import BlackBox
from iolopt.formulas.formula import Formula
from iolopt.formulas.partly_fixed import with_fixed
from iolopt.intake.read import Data
from iolopt.jobs import JOBS, STUDY, Job
from iolopt.settings import Settings
from iolopt.settings.data import DataSettings
from iolopt.settings.resolve import Config, given, resolve_settings
from iolopt.wording.run import needs_triplet

Formulas = Sequence[str | Formula] | None


def settings_for(command: str, config: Config, options: Mapping[str, Any]) -> Settings:
    job = JOBS[command]
    options = _nested(job, options)
    settings = resolve_settings(config, **options)
    _check_none_ignored(job, options)
    if "cluster" not in job.takes:
        settings = replace(settings, cluster=None)
    passed = resolve_settings(**{key: options.get(key) for key in job.passes_over})
    settings = replace(settings, **{key: getattr(passed, key) for key in job.passes_over})
    if not job.has_clinic:
        named = [name for name in settings.formulas if options.get("formulas") or name != CLINIC]
        settings = replace(settings, formulas=tuple(formula_named(name).name for name in named))
    if (options.get("alarms") or {}).get("fail_on"):
        return settings
    watched = tuple(name for name in settings.alarms.fail_on if name in job.alarms)
    return replace(settings, alarms=replace(settings.alarms, fail_on=watched))


def _nested(job: Job, options: Mapping[str, Any]) -> dict[str, Any]:
    """With the keys of the job's own section put into it."""
    keys = {key.name for key in fields(getattr(Settings(), job.section))} if job.section else set()
    section = {key: value for key, value in options.items() if key in keys and value is not None}
    others = {key: value for key, value in options.items() if key not in keys}
    return others | {str(job.section): {**(others.get(str(job.section)) or {}), **section}} if section else others


def _check_none_ignored(job: Job, options: Mapping[str, Any]) -> None:
    reading = {key.name for key in fields(DataSettings)} - {*STUDY, "cluster"}
    taken = {*reading, *job.takes, job.section, "format_version", *["alarms"] * on_command_line()}
    for key in sorted(given(options).keys() - taken):
        raise InputError(f"{job.name} would ignore {option(key)}. Leave it out, or keep it in a configuration.")


def split_formulas(formulas: Formulas) -> tuple[list[str] | None, list[Formula]]:
    """Names of formulas are settings. A user's own formulas are not."""
    formulas = [formulas] if isinstance(formulas, str | Formula) else formulas
    names = [formula for formula in formulas if isinstance(formula, str)] if formulas else None
    return names, [formula for formula in formulas or () if isinstance(formula, Formula)]


def with_their_columns(settings: Settings, formulas: Sequence[Formula]) -> Settings:
    wanted = (header for formula in formulas if isinstance(formula, BlackBox) for header in formula.columns)
    return replace(settings, read_also=tuple(dict.fromkeys([*settings.read_also, *wanted])))


def fitting_settings(
    command: str, config: Config, formulas: Formulas, options: Mapping[str, Any]
) -> tuple[Settings, list[Formula]]:
    """With the user's own formulas beside them."""
    names, own = split_formulas(formulas)
    settings = with_their_columns(settings_for(command, config, {**options, "formulas": names}), own)
    check_solver(settings.solver, settings.objective)
    for name in settings.formulas:
        if unserved := name != CLINIC and _unserved(with_fixed(FORMULAS[name], settings.fixed), settings):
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
    if settings.cluster and (blank := np.count_nonzero(cohort.eyes.labels[settings.cluster] == "")):
        raise InputError(
            f"{option('cluster', settings.cluster)} needs a value for every eye, and {blank} have none. "
            "Fill them in, or remove those rows."
        )
    unserved = [_unserved(formula, settings) for formula in cohort.formulas]
    if unserved and unserved[0] and all(unserved) and not settings.compare.only_predictions:
        raise InputError(f"{needs_triplet(unserved[0])} Use {option('objective', 'mean')}, or add ACD for Haigis.")
    cohort.ledger.findings += filter(None, unserved)
    return replace(cohort, formulas=[formula for formula, no in zip(cohort.formulas, unserved, strict=True) if not no])


def with_those_in_use(cohort: Cohort[Formula], settings: Settings) -> Cohort[Formula]:
    """A clinic that uses a form outside the default five wants that form too."""
    formulas = {formula.name: formula for formula in cohort.formulas}
    used = [name for level in settings.every_level() for name in level.current]
    for formula in filter(None, map(FORMULAS.get, [*used, settings.advice.formula or ""])):
        if cohort.eyes.has(formula.needs).any() and not OBJECTIVES[settings.objective].needs_several_constants:
            formulas.setdefault(formula.name, with_fixed(formula, settings.fixed))
    return replace(cohort, formulas=list(formulas.values()))


def _unserved(formula: Formula, settings: Settings) -> ObjectiveNeedsTriplet | None:
    if OBJECTIVES[settings.objective].needs_several_constants and len(formula.constants) == 1:
        return ObjectiveNeedsTriplet(formula=formula.name, objective=settings.objective)
    return None
