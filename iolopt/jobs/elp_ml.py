"""Learn the lens position from past surgeries, and judge it on patients that it never saw."""

from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from iolopt.arrays import Bools
from iolopt.calibration.calibrate import calibrate
from iolopt.calibration.calibration import Calibration
from iolopt.calibration.fit import Fit, fit_group, problem_for
from iolopt.calibration.recommendation import Recommendation
from iolopt.calibration.stored import Learned, SavedModel, StoredResult, ranges_of, stored_calibration
from iolopt.cohort.describe import Description, describe
from iolopt.cohort.groups import Group
from iolopt.cohort.load import load_cohort
from iolopt.elp.anatomy import ElpMlOrigin
from iolopt.elp.arms import ArmName
from iolopt.elp.splits import Splits
from iolopt.elp.tables import Supplement, supplement
from iolopt.elp.training import Trainer
from iolopt.elp.trial import Trial, run_trials
from iolopt.elp.verdict import ArmGain, LearningCurve, Reliance, arm_gains, learning_curve, recommend, reliance
from iolopt.eyes import Eyes
from iolopt.findings import Finding, distinct
from iolopt.findings.jobs import TooFewToLearn
from iolopt.formulas.formula import LensFormula
from iolopt.intake.read import Data
from iolopt.jobs.prepare import settings_for
from iolopt.jobs.report import Account, Report
from iolopt.plain import DETAIL
from iolopt.settings import Settings
from iolopt.settings.resolve import Config
from iolopt.stats.metrics import Metrics, summarise
from iolopt.wording import sentences
from iolopt.wording.phrases import group_title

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
    to_enter: Recommendation | None  # what `optimise` calls recommended
    findings: list[Finding]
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
    calibration: Calibration = field(metadata=DETAIL, repr=False, compare=False)
    fit: Fit[LensFormula] = field(metadata=DETAIL, repr=False, compare=False)
    # `trial.held_out` has each held-out eye's positions and errors, and `trial.folded.fold` its fold.
    trial: Trial | None = field(default=None, metadata=DETAIL, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Learning(Report):
    command: str = "elp-ml"
    results: list[LearningResult]
    cohort: list[Description] = field(repr=False)
    untried: list[Calibration] = field(metadata=DETAIL, repr=False, compare=False)

    @property
    def model(self) -> SavedModel:
        """Each formula's recommended arm."""
        untried = [stored_calibration(one, sentences(one.on_constants)) for one in self.untried]
        return SavedModel(results=[*map(_stored, self.results), *untried])

    def save_model(self, path: str | PathLike[str] = "model.json") -> Path:
        """Write the file for `predict(..., fitted=path)`."""
        Path(path).write_text(self.model.text(), encoding="utf-8")
        return Path(path)


def elp_ml(data: Data, config: Config = None, **options: Any) -> Learning:
    """Learn each formula's lens position for each group of past surgeries.

    `config` is a YAML file or a `Settings`, and `options` override its keys.
    """
    settings = settings_for("elp-ml", config, options)
    cohort = load_cohort(data, settings)
    # The method defines every arm by zero mean error.
    zero_mean = replace(settings, objective="mean", solver="auto")
    # Sums that are split over several threads round differently.
    with threadpool_limits(1):
        every = calibrate(cohort, settings, untried=True)
        calibrations = [one for one in every if not one.untried]
        groups = groupby((one for one in calibrations if not one.undisclosed), lambda one: one.group)
        results = [result for _, own in groups for result in _group_results(list(own), zero_mean)]
    return Learning(
        data=Account.of(cohort.ledger),
        settings=settings,
        calibrations=calibrations,
        results=results,
        untried=[one for one in every if one.untried and not one.undisclosed],
        cohort=[describe(group) for group in cohort.groups],
    )


def _group_results(calibrations: list[Calibration], settings: Settings) -> list[LearningResult]:
    """It learns from the eyes that the constants hold for, so from none before a drift."""
    group = calibrations[0].basis.group if len(calibrations[0].basis.group.eyes) else calibrations[0].fit.group
    splits = Splits.draw(group.eyes.patient_codes(), settings.elp, settings.seed)
    results, able = {}, []
    for calibration in calibrations:
        result = results[calibration.formula] = _fitted(calibration, group, splits, settings)
        if (
            calibration.recommended
            and len(calibration.basis.eyes)
            and result.findings == calibration.on_constants
            and not result.fit.doubts
        ):
            able.append(result.fit.formula)
    if able:
        trainer = Trainer(able, partial(problem_for, settings=settings), settings.elp.inputs, settings.seed)
        for trial in run_trials(trainer, group.eyes, splits, settings.elp, f"Learning for {group_title(group.labels)}"):
            name = trial.model.formula.name
            results[name] = _judged(results[name], trial, settings)
    return list(results.values())


def _fitted(calibration: Calibration, group: Group, splits: Splits, settings: Settings) -> LearningResult:
    eyes, formula, to_enter = group.eyes, calibration.fit.formula, calibration.recommended
    assert isinstance(formula, LensFormula)
    fit = fit_group(Group(group.labels, eyes.take(splits.kept)), formula, settings, settled=True)
    able = eyes.has(formula.needs)
    too_few = _too_few_patients(eyes, able & splits.kept, able & splits.scored)
    obstacles = too_few or fit.doubts if to_enter else fit.doubts or too_few
    findings = distinct([*calibration.on_constants, *obstacles])
    return LearningResult(
        group=group.labels,
        formula=formula.name,
        eyes=int(able.sum()),
        constants=fit.constants,
        rounded=fit.rounded if to_enter else None,
        to_enter=to_enter,
        findings=findings,
        flags=sentences(findings),
        notes=sentences(formula.notes(fit.eyes)),
        recommended="original" if to_enter else None,
        calibration=calibration,
        fit=fit,
    )


def _too_few_patients(eyes: Eyes, training: Bools, held_out: Bools) -> list[Finding]:
    taught, tested = (len(np.unique(eyes.patient[chosen])) for chosen in (training, held_out))
    if taught < FEWEST_TRAINING_PATIENTS:
        return [TooFewToLearn(part="training", patients=taught, fewest=FEWEST_TRAINING_PATIENTS)]
    if tested < FEWEST_HELD_OUT_PATIENTS:
        return [TooFewToLearn(part="held-out", patients=tested, fewest=FEWEST_HELD_OUT_PATIENTS)]
    return []


def _judged(result: LearningResult, trial: Trial, settings: Settings) -> LearningResult:
    arms = {arm: summarise(errors) for arm, errors in trial.held_out.errors.items()}
    gains = arm_gains(trial.held_out, settings.level)
    recommended = recommend(gains)
    source, taught = trial.model.elp_ml.source, result.fit.group.eyes
    measured = 0 if source == "back_calculated" else int(taught.has([source]).sum())
    return replace(
        result,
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
    stored, arm = stored_calibration(result.calibration, result.flags), result.recommended or "original"
    if result.trial is None or arm == "original":
        return stored
    # A learned position builds on the constants that it was learned with.
    model = result.trial.model
    ranges = {**ranges_of(result.fit), **model.spans_for(arm)}
    return replace(stored, constants=result.constants, ranges=ranges, learned=Learned(arm, model.arms[arm]))
