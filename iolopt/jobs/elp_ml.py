"""Learn the lens position from past surgeries, and judge it on patients that it never saw."""

from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from iolopt.arrays import Bools
from iolopt.calibration.fit import Fit, fit_group, problem_for
from iolopt.calibration.stored import Learned, SavedModel, StoredResult, stored_fit
from iolopt.calibration.verdict import reasons_to_withhold
from iolopt.cohort.describe import Description, describe
from iolopt.cohort.load import Group, group_title, load_cohort
from iolopt.elp.anatomy import ElpMlOrigin
from iolopt.elp.arms import ArmName
from iolopt.elp.splits import Splits
from iolopt.elp.tables import Supplement, supplement
from iolopt.elp.training import Trainer
from iolopt.elp.trial import Trial, run_trials
from iolopt.elp.verdict import ArmGain, LearningCurve, Reliance, arm_gains, learning_curve, recommend, reliance
from iolopt.eyes import Eyes
from iolopt.formulas.formula import LensFormula
from iolopt.intake.read import Data
from iolopt.jobs.report import Account, Report
from iolopt.plain import DETAIL
from iolopt.settings import Settings
from iolopt.settings.resolve import Config, resolve_settings
from iolopt.stats.metrics import Metrics, summarise

FEWEST_TRAINING_PATIENTS = 20
FEWEST_HELD_OUT_PATIENTS = 10


@dataclass(frozen=True)
class ElpMlSource:
    source: ElpMlOrigin
    eyes: int  # that the saved model learned it from
    measured: int  # of those, with a value in the source's column


@dataclass(frozen=True, kw_only=True)
class LearningResult:
    """All from `metrics` on is empty where nothing could be learned, and `flags` says why."""

    group: dict[str, str]
    formula: str
    eyes: int
    constants: dict[str, float] | None  # for zero mean error on the saved model's training eyes
    rounded: dict[str, float] | None
    flags: list[str]
    notes: list[str]
    recommended: ArmName | None  # None where not even the formula's fit can be trusted
    metrics: Metrics | None = None  # held out, of the optimised formula
    held_out_eyes: int = 0
    arms: dict[ArmName, Metrics] = field(default_factory=dict)
    gains: dict[ArmName, ArmGain] = field(default_factory=dict, repr=False)
    elp_ml: ElpMlSource | None = None
    reliance: Reliance | None = field(default=None, repr=False)
    learning_curve: LearningCurve | None = field(default=None, repr=False)
    supplement: Supplement | None = field(default=None, repr=False)
    fit: Fit[LensFormula] = field(metadata=DETAIL, repr=False, compare=False)
    # `trial.held_out` has each held-out eye's positions and errors, and `trial.folded.fold` its fold.
    trial: Trial | None = field(default=None, metadata=DETAIL, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Learning(Report):
    command: str = "elp-ml"
    results: list[LearningResult]
    cohort: list[Description] = field(repr=False)

    @property
    def model(self) -> SavedModel:
        """Each formula's recommended arm."""
        return SavedModel(results=[_stored(result) for result in self.results])

    def save_model(self, path: str | PathLike[str] = "model.json") -> Path:
        """Write the file for `predict(..., fitted=path)`."""
        Path(path).write_text(self.model.text(), encoding="utf-8")
        return Path(path)


def elp_ml(data: Data, config: Config = None, **options: Any) -> Learning:
    """Learn each formula's lens position for each group of past surgeries.

    `config` is a YAML file or a `Settings`, and `options` override its keys.
    """
    # The method defines every arm by zero mean error.
    settings = replace(resolve_settings(config, **options), objective="mean", solver="auto")
    cohort = load_cohort(data, settings)
    formulas: list[LensFormula] = cohort.formulas
    # Sums that are split over several threads round differently.
    with threadpool_limits(1):
        results = [result for group in cohort.groups for result in _group_results(group, formulas, settings)]
    return Learning(
        data=Account.of(cohort.ledger),
        settings=settings,
        results=results,
        cohort=[describe(group) for group in cohort.groups],
    )


def _group_results(group: Group, formulas: list[LensFormula], settings: Settings) -> list[LearningResult]:
    eyes = group.eyes
    splits = Splits.draw(eyes.patient_codes(), settings.elp, settings.seed)
    training = Group(group.labels, eyes.take(splits.kept))
    results = {formula.name: _fitted(fit_group(training, formula, settings), eyes, splits) for formula in formulas}
    if able := [result.fit.formula for result in results.values() if not result.flags]:
        trainer = Trainer(able, partial(problem_for, settings=settings), settings.elp.inputs, settings.seed)
        for trial in run_trials(trainer, eyes, splits, settings.elp, f"Learning for {group_title(group.labels)}"):
            name = trial.model.formula.name
            results[name] = _judged(results[name], trial, settings)
    return list(results.values())


def _fitted(fit: Fit[LensFormula], eyes: Eyes, splits: Splits) -> LearningResult:
    formula, rounded = fit.formula, fit.rounded
    able = eyes.has(formula.needs)
    return LearningResult(
        group=fit.group.labels,
        formula=formula.name,
        eyes=int(able.sum()),
        constants=fit.constants,
        rounded=rounded,
        flags=fit.doubts or _too_few_patients(eyes, able & splits.kept, able & splits.scored),
        notes=formula.notes(fit.eyes),
        recommended="original" if rounded else None,
        fit=fit,
    )


def _too_few_patients(eyes: Eyes, training: Bools, held_out: Bools) -> list[str]:
    for purpose, chosen, fewest in (
        ("learn from", training, FEWEST_TRAINING_PATIENTS),
        ("test on", held_out, FEWEST_HELD_OUT_PATIENTS),
    ):
        if (patients := len(np.unique(eyes.patient[chosen]))) < fewest:
            return [f"Too few patients to {purpose}: {patients}, and it takes at least {fewest}."]
    return []


def _judged(result: LearningResult, trial: Trial, settings: Settings) -> LearningResult:
    arms = {arm: summarise(errors) for arm, errors in trial.held_out.errors.items()}
    gains = arm_gains(trial.held_out, settings.level)
    recommended = recommend(gains)
    source, taught = trial.model.elp_ml.source, result.fit.group.eyes
    measured = 0 if source == "back_calculated" else int(taught.has([source]).sum())
    return replace(
        result,
        flags=reasons_to_withhold(result.fit.eyes, settings),
        recommended=recommended,
        metrics=arms["original"],
        held_out_eyes=len(trial.held_out.eyes),
        arms=arms,
        gains=gains,
        elp_ml=ElpMlSource(source, len(taught), measured),
        reliance=reliance(trial, recommended, settings.level, settings.seed),
        learning_curve=learning_curve(trial, settings.level),
        supplement=supplement(trial),
        trial=trial,
    )


def _stored(result: LearningResult) -> StoredResult:
    stored = stored_fit(result.fit, result.constants, result.rounded, result.flags)
    arm = result.recommended or "original"
    if result.trial is None or arm == "original":
        return stored
    model = result.trial.model
    return replace(stored, ranges={**stored.ranges, **model.spans_for(arm)}, learned=Learned(arm, model.arms[arm]))
