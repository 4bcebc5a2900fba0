"""The error rates of keep or change, and the estimate for an undisclosed formula."""

from dataclasses import replace
from functools import cache, partial
from itertools import product

import numpy as np
from scipy.optimize import brentq

from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.jobs.optimise import optimise
from iolopt.simulation import PAPER_HAIGIS, Calculator, Clinic
from iolopt.simulation.traced import Implant, TracedClinic
from validation.study import StudyResult, for_seeds
from validation.traced import (
    FIRST_SEED,
    OTHER_DESIGN,
    POPULATIONS,
    SAME_DESIGN,
    best,
    one_group,
    population,
    small_beside,
)

CLINICS, TRACED_CLINICS = 1000, 300
RIGHT = Calculator("srkt", {"A": 119.2})
OWN = [
    RIGHT,
    Calculator("hofferq", {"pACD": 5.7}),
    Calculator("holladay1", {"SF": 1.9}),
    Calculator("haigis", PAPER_HAIGIS),
    Calculator("castrop", {"C": 0.31, "H": 0.25, "R": 0.3}),
]
TRACED = {
    "The only lens, 100 eyes": (SAME_DESIGN, 100, 0),
    "100 eyes beside 600": (SAME_DESIGN, 100, 600),
    "100 eyes of another design beside 600": (OTHER_DESIGN, 100, 600),
    "The only lens, 24 eyes": (SAME_DESIGN, 24, 0),
    "24 eyes of another design beside 600": (OTHER_DESIGN, 24, 600),
}


def off_by(calculator: Calculator, eyes: Eyes, dioptres: float) -> Calculator:
    """The calculator with its lens shifted until these eyes have this mean error."""
    name = FORMULAS[calculator.formula].shift or ""

    def shifted(step: float) -> Calculator:
        return replace(calculator, constants={**calculator.constants, name: calculator.constants[name] + step})

    return shifted(brentq(lambda step: np.mean(eyes.seq - shifted(step).refraction(eyes)) - dioptres, -3, 3))


def says_change(clinic: Clinic, current: Calculator, seed: int) -> bool:
    eyes = replace(clinic, chooses_with=current).simulate(100, seed)
    run = optimise(eyes, formulas=[current.formula], current={current.formula: dict(current.constants)})
    return run.results[0].advice == "change"


def estimate_miss(calculator: Calculator, eyes: int, dioptres: float, seed: int) -> float:
    """The mean refraction by which the estimated constant misses the one that truly zeroes the mean error."""
    cohort = Clinic().simulate(eyes, seed)
    used, name = off_by(calculator, cohort, dioptres), FORMULAS[calculator.formula].shift or ""
    hidden = replace(cohort, predictions={"Hidden": used.refraction(cohort).round(2)})
    current = {"Hidden": {name: used.constants[name]}}
    undated = replace(hidden, surgery_date=np.full(eyes, "NaT", dtype="datetime64[D]"))
    run = optimise(undated, formulas=["srkt"], predictions=["Hidden"], made_with=current, keep_gross_errors=True)
    estimated = replace(used, constants={**used.constants, name: run.estimates[0].estimated or np.nan})
    return abs(float(np.mean(cohort.seq - estimated.refraction(cohort))))


def _advice_rates() -> StudyResult:
    bilateral = Clinic(fellow_share=1)
    clinics = {
        "SRK/T is exact, SD 0.35 D": replace(bilateral, truth=RIGHT, error_sd=0.35),
        "SRK/T is exact, SD 0.45 D": replace(bilateral, truth=RIGHT, error_sd=0.45),
        "The same, fellow eyes correlated at 0.8": replace(
            bilateral, truth=RIGHT, error_sd=0.45, fellow_correlation=0.8
        ),
        "No formula is exact, SD 0.45 D": bilateral,
    }
    rates = {}
    for name, clinic in clinics.items():
        population = clinic.simulate(200_000, 10**6)
        currents = [off_by(RIGHT, population, dioptres) for dioptres in (0, 0.25, -0.25)]
        rates[name] = [100 * np.mean(for_seeds(partial(says_change, clinic, current), CLINICS)) for current in currents]
    return StudyResult(
        "Keep or change, on the plain truth",
        f'The share of {CLINICS:,} simulated clinics that hear "change" for SRK/T, each with 100 eyes of 50 patients. '
        "The targets are at most 5 % with the right constant, and at least 95 % when it is 0.25 D off.",
        ["Clinic", "Right constant", "0.25 D hyperopic", "0.25 D myopic"],
        [[name, *(f"{rate:.1f} %" for rate in row)] for name, row in rates.items()],
        missed=[name for name, (false, *found) in rates.items() if false > 5 or min(found) < 95],
    )


def hears_change(lens: Implant, size: int, others: int, myopic: bool, seed: int) -> list[list[bool]]:
    """For SRK/T and Haigis: with the best constants, and with those 0.25 D off either way."""
    eyes, clinic = small_beside(lens, size, others, myopic, seed), one_group(lens, myopic)
    heard = []
    for dioptres in (0, 0.25, -0.25):
        current = {name: dict(wrong(clinic, name, dioptres).constants) for name in ("srkt", "haigis")}
        run = optimise(eyes, formulas=list(current), lenses={lens.name: {"current": current, "in_use": True}})
        heard.append([result.advice == "change" for result in run.results if result.group["lens"] == lens.name])
    return heard


@cache
def wrong(clinic: TracedClinic, formula: str, dioptres: float) -> Calculator:
    right, eyes = best(clinic, formula), population(clinic)
    return off_by(right, replace(eyes, seq=right.refraction(eyes)), dioptres)


def _traced_rates() -> StudyResult:
    rows, missed = [], []
    for (name, case), (kind, myopic) in product(TRACED.items(), POPULATIONS.items()):
        false, *found = 100 * np.mean(
            for_seeds(partial(hears_change, *case, myopic), TRACED_CLINICS, FIRST_SEED), axis=0
        )
        least = np.min(found, axis=0)
        rows.append([name, kind, *(f"{rate:.1f} %" for rate in (*false, *least))])
        too_few = case[1] == 100 and least.min() < (75 if myopic else 90)
        missed += [f"{name}, {kind}"] * bool(false.max() > 5 or too_few)
    return StudyResult(
        "Keep or change, on the traced truth",
        f'The share of {TRACED_CLINICS} clinics that hear "change". The targets are at most 5 % with the best '
        "constants, and with 100 eyes at least 90 % when they are 0.25 D off, or 75 % in the myopic population. "
        "The worse direction is shown.",
        ["Clinic", "Population", "Right SRK/T", "Right Haigis", "SRK/T 0.25 D off", "Haigis 0.25 D off"],
        rows,
        missed=missed,
    )


def _estimates() -> StudyResult:
    offsets = (-0.5, -0.25, 0.25, 0.5)
    worst = {
        FORMULAS[own.formula].title: [
            max(max(for_seeds(partial(estimate_miss, own, eyes, dioptres), 50)) for eyes in (30, 300))
            for dioptres in offsets
        ]
        for own in OWN
    }
    return StudyResult(
        "The estimate for an undisclosed formula",
        "Each of our formulas is passed as a bare column, rounded to 0.01 D. The figure is the mean error that is left "
        "when the estimated constant goes back into the real formula, in dioptres: the worst of 50 simulated cohorts "
        "each of 30 and 300 eyes. The target is 0.02 D. It assumes that the constant's scale is right.",
        ["Formula", *(f"{dioptres:+g} D off" for dioptres in offsets)],
        [[name, *(f"{miss:.4f}" for miss in row)] for name, row in worst.items()],
        missed=[name for name, row in worst.items() if not max(row) <= 0.02],
    )


def findings() -> list[StudyResult]:
    return [_traced_rates(), _advice_rates(), _estimates()]
