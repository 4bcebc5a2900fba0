"""Refractions and lens powers for new eyes."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import isnan
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from iolopt.audience import option
from iolopt.calibration.stored import StoredResult, read_stored, stored_results
from iolopt.cohort.groups import Group
from iolopt.elp.arms import ArmName
from iolopt.elp.inputs import INPUTS
from iolopt.errors import InputError
from iolopt.eyes import EQUIPMENT, Eyes
from iolopt.findings import Finding
from iolopt.findings.jobs import NoConstantsGiven
from iolopt.intake.ledger import MISSING, Ledger
from iolopt.intake.read import Data, read_eyes
from iolopt.jobs.predict.matching import Choices, fitted_by, match_given, match_stored
from iolopt.jobs.predict.predictor import Predictor
from iolopt.jobs.prepare import settings_for
from iolopt.jobs.report import Account, Report
from iolopt.settings import Settings
from iolopt.settings.resolve import Config, resolve_settings
from iolopt.wording import sentence, sentences

if TYPE_CHECKING:
    from iolopt.jobs.elp_ml import Learning
    from iolopt.jobs.optimise import Optimisation

Fitted: TypeAlias = "Optimisation | Learning | str | PathLike[str]"

NO_CONSTANTS = "no constants"


@dataclass(frozen=True, slots=True)
class Lens:
    iol_power: float
    seq: float


@dataclass(frozen=True, slots=True)
class Prediction:
    file: str
    sheet: str | None
    row: int
    side: str | None
    group: dict[str, str]
    formula: str
    arm: ArmName  # "original" where the formula placed the lens itself
    implanted: float | None
    seq: float | None  # with the implanted power
    target: float | None
    iol_power: float | None  # exact, for the target
    lenses: list[Lens]  # the half-dioptre lenses on either side of it, the closer to the target first
    findings: list[Finding]
    flags: list[str]


@dataclass(frozen=True)
class ConstantsUsed:
    group: dict[str, str]
    formula: str
    arm: ArmName
    constants: dict[str, float]
    flags: list[str]  # that the earlier run raised about this fit
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Predictions(Report):
    command: str = "predict"
    constants: list[ConstantsUsed]
    predictions: list[Prediction]


def predict(data: Data, config: Config = None, *, fitted: "Fitted | None" = None, **options: Any) -> Predictions:
    """Predict with an earlier run (`fitted`), or else with the `current` constants.

    `fitted` is what `optimise` or `elp_ml` returned, or the path of a report.json or model.json.
    """
    settings = replace(settings_for("predict", config, options), predictions=(), group_by=())
    if fitted is None:
        if not any(level.current for level in settings.every_level()):
            raise InputError(
                f"There are no constants to predict with. Give {option('fitted', 'report.json')}, "
                f"{option('fitted', 'model.json')}, or the constants in use with {option('current')}."
            )
        eyes, ledger = _read_new_eyes(data, settings, options)
        matches = match_given(eyes, settings)
    else:
        if options.get("current"):
            raise InputError("Give either constants or an earlier run to take them from, not both.")
        stored = _stored(fitted)
        own_columns = tuple(column for column in fitted_by(stored) if column not in EQUIPMENT)
        settings = replace(settings, group_by=own_columns)
        eyes, ledger = _read_new_eyes(data, settings, options)
        matches = match_stored(eyes, stored, settings, ledger.findings)

    used: list[ConstantsUsed] = []
    predictions: list[Prediction] = []
    unread = len(ledger.excluded)
    for group, choices in matches:
        for predictor, able in _serve(group, choices, eyes, ledger):
            used.append(_used(able, predictor))
            predictions += _predictions(able, predictor)
    if not predictions:
        first = ledger.excluded[unread]
        raise InputError(f"No eye can be predicted. In row {first.row}, {first.reason}.")
    predictions.sort(key=lambda eye: (eye.file, eye.sheet or "", eye.row, eye.side or ""))
    return Predictions(data=Account.of(ledger), settings=settings, constants=used, predictions=predictions)


def _stored(fitted: Fitted) -> list[StoredResult]:
    if isinstance(fitted, str | PathLike):
        return read_stored(Path(fitted))
    if hasattr(fitted, "model"):
        return fitted.model.results
    return stored_results(fitted.to_dict(), "The optimisation")


def _read_new_eyes(data: Data, settings: Settings, options: Mapping[str, Any]) -> tuple[Eyes, Ledger]:
    """They need not have the columns and sheets that the configuration names for past surgeries."""

    def named(own: Settings) -> set[str]:
        return {*own.sheet, *own.ignore, *(header for headers in own.columns.values() for header in headers)}

    asked_for = resolve_settings(**{key: options.get(key) for key in ("sheet", "ignore", "columns")})
    eyes, ledger = read_eyes(data, settings, ("al", "r"), may_lack=named(settings) - named(asked_for))
    neither = ~eyes.has(["iol_power"]) & ~eyes.has(["target"])
    if neither.all():
        raise InputError("There is nothing to predict. Add the column iol_power, target or both.")
    return ledger.without(eyes, neither, MISSING, "IOL power and target are both missing"), ledger


def _serve(group: Group, choices: Choices, all_eyes: Eyes, ledger: Ledger) -> list[tuple[Predictor, Group]]:
    """Each predictor with the eyes that it can serve, once the others have been listed with their reasons."""
    eyes = group.eyes
    if not choices:
        reason = sentence(NoConstantsGiven(group=group.labels, formula=None))
        ledger.without(eyes, np.ones(len(eyes), dtype=bool), NO_CONSTANTS, reason)
    served = []
    refusals: dict[int, dict[str, tuple[str, str]]] = defaultdict(dict)
    for name, choice in choices.items():
        if isinstance(choice, Finding):
            reason = sentence(choice)
            for position in range(len(eyes)):
                refusals[position][name] = NO_CONSTANTS, reason
            continue
        gaps = {need: np.isnan(INPUTS[need].of(eyes)) for need in choice.needs}
        lacking = np.any(list(gaps.values()), axis=0)
        if choice.learned and lacking.all():
            _check_columns(choice, all_eyes)
        for position in np.flatnonzero(lacking).tolist():
            labels = [INPUTS[need].label for need, gap in gaps.items() if gap[position]]
            verb = "is" if len(labels) == 1 else "are"
            refusals[position][name] = MISSING, f"{' and '.join(labels)} {verb} missing"
        if not lacking.all():
            served.append((choice, Group(group.labels, eyes.take(~lacking))))
    for position, own in sorted(refusals.items()):
        # An eye is listed once: for the cause of its first formula, with every reason.
        reasons = "; ".join(dict.fromkeys(reason for _, reason in own.values()))
        cause, _ = next(iter(own.values()))
        ledger.exclude(eyes, position, cause, reasons, list(own) if len(own) < len(choices) else None)
    return served


def _check_columns(predictor: Predictor, eyes: Eyes) -> None:
    if absent := [INPUTS[need] for need in predictor.needs if np.isnan(INPUTS[need].of(eyes)).all()]:
        raise InputError(
            f"The model of {predictor.formula.title} needs inputs that no new eye has: "
            f"{', '.join(f'{entry.label} (column {entry.column})' for entry in absent)}. "
            "Add them, or learn again with fewer 'elp.inputs'."
        )


def _used(group: Group, predictor: Predictor) -> ConstantsUsed:
    formula = predictor.formula
    constants, notes = formula.named(formula.vector(predictor.constants)), formula.notes(group.eyes)
    return ConstantsUsed(group.labels, formula.name, predictor.arm, constants, predictor.flags, sentences(notes))


def _predictions(group: Group, predictor: Predictor) -> list[Prediction]:
    eyes, found = group.eyes, predictor.calculate(group.eyes)
    nearest = zip(found.nearest_powers.T.tolist(), found.nearest_seq.T.tolist(), strict=True)
    lenses = [[] if isnan(powers[0]) else list(map(Lens, powers, refractions)) for powers, refractions in nearest]
    numbers = np.array([eyes.iol_power, found.seq, eyes.target, found.exact_power])
    columns = [
        found.arms,
        *np.where(np.isfinite(numbers), numbers, np.full(1, None)).tolist(),
        lenses,
        found.findings,
        [sentences(own) for own in found.findings],
    ]
    return [
        Prediction(source.file, source.sheet, row, side, group.labels, predictor.formula.name, *values)
        for source, row, side, *values in zip(eyes.source, eyes.row.tolist(), eyes.side, *columns, strict=True)
    ]
