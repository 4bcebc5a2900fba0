"""A clinic that follows the advice month after month."""

from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.jobs.optimise import optimise
from iolopt.simulation import Calculator, Clinic
from validation.advice import off_by
from validation.study import StudyResult, for_seeds

# What the clinic writes down about the constants behind its prediction column.
Habit: TypeAlias = Literal[
    "published", "biometry dates", "surgery dates", "constant_used", "made_with alone", "nothing"
]

CLINICS, MONTHS, MONTHLY_EYES = 100, 12, 50
FIRST_DAY = date(2025, 1, 6)
HIDDEN = "Hidden"
STARTS = {"srkt": {"A": 119.0}, "holladay1": {"SF": 1.8}, "haigis": {"a0": 1.5, "a1": 0.4, "a2": 0.1}}


def follow(formula: str, habit: Habit, dioptres: float, seed: int, months: int = MONTHS) -> list[float]:
    """The mean error, in new eyes, of the first constants and of each that the clinic changed to."""
    clinic = Clinic(error_sd=0.4, first_day=str(FIRST_DAY), days=30 * months)
    eyes, others = clinic.simulate(MONTHLY_EYES * months, seed), clinic.simulate(4000, 10**6)
    others = replace(others, seq=clinic.expected_refraction(others))
    waited = np.random.default_rng(seed).integers(7, 63, len(eyes)).astype("timedelta64[D]")
    eyes = replace(eyes, biometry_date=eyes.surgery_date - waited)
    entered = {date.min: off_by(Calculator(formula, STARTS[formula]), others, dioptres)}
    for month in range(2, months + 1):
        today = FIRST_DAY + timedelta(30 * month)
        refracted = eyes.take(eyes.surgery_date < np.datetime64(today - timedelta(28)))
        export, settings = _export(refracted, entered, habit)
        (lead,) = (one for one in optimise(export, formulas=[formula], **settings).calibrations if one.leads)
        if lead.verdict and lead.verdict.advice == "change" and lead.recommended:
            entered[today] = Calculator(formula, {**entered[max(entered)].constants, **lead.recommended.constants})
    return [float(np.mean(others.seq - calculator.refraction(others))) for calculator in entered.values()]


def _export(eyes: Eyes, entered: dict[date, Calculator], habit: Habit) -> tuple[Eyes, dict[str, Any]]:
    days, calculators = list(entered), list(entered.values())
    if habit == "published":
        return eyes, {"current": {calculators[-1].formula: dict(calculators[-1].constants)}}
    name = FORMULAS[calculators[0].formula].shift or ""
    values = [{HIDDEN: {name: calculator.constants[name]}} for calculator in calculators]
    period = np.searchsorted(np.array(days, dtype="datetime64[D]"), eyes.biometry_date, side="right") - 1
    predicted = np.array([calculator.refraction(eyes) for calculator in calculators])[period, np.arange(len(eyes))]
    eyes = replace(eyes, predictions={HIDDEN: predicted.round(2)})
    settings: dict[str, Any] = {"predictions": [HIDDEN], "current": values[-1]}
    if habit == "constant_used":
        eyes = replace(eyes, constant_used=np.array([value[HIDDEN][name] for value in values])[period])
    elif habit != "nothing":
        settings["made_with"] = values[0]
    if habit in ("biometry dates", "surgery dates"):
        settings["used_before"] = dict(zip(days[1:], values, strict=False))
    return (
        replace(eyes, biometry_date=Eyes.of(len(eyes)).biometry_date) if habit == "surgery dates" else eyes
    ), settings


def findings() -> list[StudyResult]:
    cases: list[tuple[str, Habit]] = [("haigis", "published"), *(("srkt", habit) for habit in get_args(Habit))]
    rows, missed = [], []
    for formula, habit in cases:
        years = for_seeds(partial(follow, formula, habit, 0.4), CLINICS)
        changes, last = np.array([len(year) - 1 for year in years]), np.abs([year[-1] for year in years])
        name = f"{FORMULAS[formula].title}, published" if habit == "published" else f"Undisclosed: {habit}"
        rows.append([name, f"{changes.mean():.1f}", changes.max(), f"{np.median(last):.2f}", f"{last.max():.2f}"])
        missed += [f"no clinic ends further off than it began ({name})"] * bool(last.max() > 0.401)
    method = (
        f"{CLINICS} simulated clinics of {MONTHLY_EYES} eyes a month start 0.4 D off, and enter each advised "
        "change for a "
        "year. Biometry is one to nine weeks before surgery. The rows for an undisclosed formula differ in what the "
        "clinic records. With nothing it gets no advice, and with `made_with` alone it gets advice once."
    )
    header = ["Formula", "Changes, mean", "Most", "Offset at the end, median (D)", "Largest"]
    return [StudyResult("Following the advice", method, header, rows, missed=missed)]
