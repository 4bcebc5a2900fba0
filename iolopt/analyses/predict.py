"""Refractions and lens powers for new eyes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isnan
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from iolopt.analyses.calculators import (
    Calculator,
    Choices,
    StoredResult,
    given_calculators,
    read_report,
    stored_calculators,
)
from iolopt.analyses.cohort import KEPT_APART, Group, group_title, list_incomplete_eyes, split_into_groups
from iolopt.analyses.current import check_current
from iolopt.analyses.optimise import Optimisation
from iolopt.analyses.report import Report
from iolopt.arrays import Floats
from iolopt.errors import InputError
from iolopt.eyes import MEASURES, Eyes
from iolopt.intake.ledger import Ledger
from iolopt.intake.read import Data, read_eyes
from iolopt.settings import Settings
from iolopt.settings.resolve import Config, resolve_settings

LENS_STEP = 0.5


@dataclass(frozen=True)
class Lens:
    iol_power: float
    seq: float


@dataclass(frozen=True)
class Prediction:
    file: str
    sheet: str | None
    row: int
    side: str | None
    group: dict[str, str]
    formula: str
    implanted: float | None
    seq: float | None  # with the implanted power
    target: float | None
    iol_power: float | None  # exact, for the target
    lenses: list[Lens]  # the half-dioptre lenses on either side of it, the closer to the target first
    flags: list[str]


@dataclass(frozen=True)
class ConstantsUsed:
    group: dict[str, str]
    formula: str
    constants: dict[str, float]
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Predictions(Report):
    command: str = "predict"
    constants: list[ConstantsUsed]
    predictions: list[Prediction]


def predict(
    data: Data,
    config: Config = None,
    *,
    fitted: Optimisation | str | PathLike[str] | None = None,
    **options: Any,
) -> Predictions:
    """Predict with the constants of an earlier run (`fitted`), or else with the `current` ones."""
    settings = resolve_settings(config, **options)
    if fitted is not None and options.get("current"):
        raise InputError("Give either constants or an earlier run to take them from, not both.")
    stored = (
        None if fitted is None else read_report(fitted.to_dict() if isinstance(fitted, Optimisation) else Path(fitted))
    )
    eyes, ledger = read_eyes(data, settings, ("al", "r"))
    eyes = _with_power_or_target(eyes, ledger)

    used: list[ConstantsUsed] = []
    predictions: list[Prediction] = []
    for group, choices in _choose(eyes, stored, settings, ledger):
        for calculator in _usable(group, choices, ledger):
            formula = calculator.formula
            able = Group(group.labels, group.eyes.take(group.eyes.has(formula.needs)))
            used.append(ConstantsUsed(group.labels, formula.name, calculator.constants, formula.notes(able.eyes)))
            predictions += _predictions(able, calculator)
    if not predictions:
        first = ledger.excluded[-1]
        raise InputError(f"No eye can be predicted. In row {first.row}, {first.reason}.")
    predictions.sort(key=lambda eye: (eye.file, eye.sheet or "", eye.row, eye.side or ""))
    return Predictions(data=ledger, settings=settings, constants=used, predictions=predictions)


def _with_power_or_target(eyes: Eyes, ledger: Ledger) -> Eyes:
    neither = ~eyes.has(["iol_power"]) & ~eyes.has(["target"])
    if neither.all():
        raise InputError("There is nothing to predict. Add the column iol_power, target or both.")
    return ledger.without(eyes, neither, "missing value", "IOL power and target are both missing")


def _choose(
    eyes: Eyes, stored: Sequence[StoredResult] | None, settings: Settings, ledger: Ledger
) -> list[tuple[Group, Choices]]:
    if stored is None:
        if not settings.current and not any(lens.current for lens in settings.lenses.values()):
            raise InputError(
                "There are no constants to predict with. Give --from report.json, "
                "or for example --formula srkt --constants A=119.1."
            )
        check_current(eyes, settings)
        return [(group, given_calculators(group, settings)) for group in split_into_groups(eyes, settings)]

    fitted_by = dict.fromkeys(column for result in stored for column in result.group)
    columns = tuple(column for column in fitted_by if column in eyes.labels)
    lenses = set(eyes.labels.get("lens", ()))
    if lenses and not any(result.lenses for result in stored):
        if len(lenses) > 1:
            raise InputError(
                f"The report does not name its lens model, and the new eyes have {len(lenses)}. "
                "Optimise a file with a lens column, or predict one model's eyes."
            )
        ledger.notes.append(f"The report does not name its lens model. It was taken to be {lenses.pop()}.")
    ledger.notes += [
        f"The new eyes have no {column} column. They were taken to have the report's {column}, "
        f"{stored[0].group[column]}."
        for column in KEPT_APART
        if column in fitted_by and column not in columns
    ]
    groups = split_into_groups(eyes, replace(settings, group_by=columns, pool=()))
    return [(group, stored_calculators(group, stored, settings)) for group in groups]


def _usable(group: Group, choices: Choices, ledger: Ledger) -> list[Calculator]:
    """The group's calculators, once the eyes that must do without one have been listed."""
    calculators = [choice for choice in choices.values() if isinstance(choice, Calculator)]
    refused: dict[str, list[str]] = defaultdict(list)
    for name, choice in choices.items():
        if isinstance(choice, str):
            refused[choice].append(name)
    if not calculators:
        reason = next(iter(refused), f"no constants were given for {group_title(group.labels)}")
        ledger.without(group.eyes, np.ones(len(group.eyes), dtype=bool), "no constants", reason)
        return []
    for reason, names in refused.items():
        for position in range(len(group.eyes)):
            ledger.exclude(group.eyes, position, "no constants", reason, names)
    list_incomplete_eyes(group.eyes, [calculator.formula for calculator in calculators], ledger)
    return calculators


def _predictions(group: Group, calculator: Calculator) -> list[Prediction]:
    eyes, formula = group.eyes, calculator.formula
    constants = formula.vector(calculator.constants)

    def refraction_with(power: Floats) -> Floats:
        return formula.model(replace(eyes, iol_power=power)).predict(constants)

    exact = formula.model(eyes).power_for(constants, eyes.target)
    weaker = np.floor(exact / LENS_STEP) * LENS_STEP
    powers = np.array([weaker, weaker + LENS_STEP])
    refractions = np.array([refraction_with(power) for power in powers])
    order = np.argsort(np.abs(refractions - eyes.target), axis=0)
    powers, refractions = np.take_along_axis(powers, order, 0), np.take_along_axis(refractions, order, 0)
    nearest = zip(powers.T.tolist(), refractions.T.tolist(), strict=True)
    lenses = [[] if isnan(pair[0][0]) else list(map(Lens, *pair)) for pair in nearest]
    numbers = np.array([eyes.iol_power, refraction_with(eyes.iol_power), eyes.target, exact])
    implanted, seq, target, power = np.where(np.isnan(numbers), np.full(1, None), numbers).tolist()
    flags = _flags(eyes, powers[0], calculator)
    return [
        Prediction(source.file, source.sheet, row, side, group.labels, formula.name, *values)
        for source, row, side, *values in zip(
            eyes.source,
            eyes.row.tolist(),
            eyes.side,
            implanted,
            seq,
            target,
            power,
            lenses,
            flags,
            strict=True,
        )
    ]


def _flags(eyes: Eyes, nearest_power: Floats, calculator: Calculator) -> list[list[str]]:
    flags: list[list[str]] = [[] for _ in range(len(eyes))]
    checks = [(name, MEASURES[name].label, eyes.measure(name)) for name in calculator.ranges]
    if "iol_power" in calculator.ranges:
        checks.append(("iol_power", "The nearest lens", nearest_power))
    for name, label, values in checks:
        low, high = calculator.ranges[name]
        outside = f"is outside the fitted range, {low:g} to {high:g} {MEASURES[name].unit}."
        for position in np.flatnonzero((values < low) | (values > high)):
            flags[position].append(f"{label} {values[position]:g} {outside}")
    if calculator.needs_back_radii:
        for position in np.flatnonzero(np.isnan(eyes.r_back)):
            flags[position].append("The fit used measured back radii, and this eye's were assumed.")
    return flags
