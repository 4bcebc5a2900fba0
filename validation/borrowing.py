"""What a lens gains from the clinic's other eyes, that it comes to no harm, and that its margin holds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from iolopt.calibration.calibration import Calibration
from iolopt.calibration.recommendation import average_slopes
from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.jobs.optimise import optimise
from iolopt.simulation.traced import Biometer, Implant, TracedClinic
from iolopt.stats.metrics import rms
from validation.study import StudyResult, for_seeds
from validation.traced import (
    CLASSIC,
    FIRST_SEED,
    LONG_ONLY,
    OTHER_DESIGN,
    POPULATIONS,
    SAME_DESIGN,
    SEGMENTS,
    WORKHORSE,
    best,
    miss,
    one_group,
    population,
    small_beside,
    together,
)

CLINICS, MARGIN_CLINICS = 120, 300
SIZES = (24, 50, 200, 1000)
SHOWN = ("srkt", "haigis", "castrop")
# The lens, the workhorse's eyes beside it, and the targets at 24 eyes for SRK/T and Haigis.
CASES = {
    "Same design": (SAME_DESIGN, 600, (0.8, 0.5)),
    "Another design": (OTHER_DESIGN, 600, (0.8, 0.6)),
    "Long eyes only": (LONG_ONLY, 600, (1.05, 1.05)),
    "The only lens": (SAME_DESIGN, 0, (1.05, 1.05)),
}
NO_HARM = 1.05
SMALLEST, SMALL_REPEATS = "The only lens, 24 eyes", 4


def calibrations(eyes: Eyes, lens: str, biometer: str, **settings: Any) -> list[Calibration]:
    run = optimise(eyes, **{"formulas": SHOWN, **settings})
    found = [*run.calibrations, *(result.calibration for result in run.untried)]
    return [one for one in found if one.group == {"lens": lens, "biometer": biometer}]


def distances(lens: Implant, size: int, others: int, myopic: bool, seed: int) -> list[list[float]]:
    """For each formula, from the lens's own eyes alone and then with borrowing. NaN without constants."""
    eyes, clinic = small_beside(lens, size, others, myopic, seed), one_group(lens, myopic)
    alone = eyes.take(eyes.labels["lens"] == lens.name)
    return [
        [
            float(rms(miss(clinic, one.formula, one.recommended.constants))) if one.recommended else np.nan
            for one in calibrations(own, lens.name, CLASSIC.name, advice={"borrow": borrow})
        ]
        for own, borrow in ((alone, False), (eyes, True))
    ]


def column_distances(size: int, myopic: bool, seed: int) -> list[float]:
    """The same for Holladay 1's predictions, passed off as an undisclosed formula's."""
    eyes, clinic = small_beside(SAME_DESIGN, size, 600, myopic, seed), one_group(SAME_DESIGN, myopic)
    used = replace(best(clinic, "holladay1"), constants={"SF": 1.9})
    eyes = replace(eyes, predictions={"Hidden": used.refraction(eyes).round(2)})
    settings = {
        "formulas": ["srkt"],
        "predictions": ["Hidden"],
        "lenses": {name: {"made_with": {"Hidden": {"SF": 1.9}}} for name in set(eyes.labels["lens"])},
    }
    found = [
        calibrations(eyes, SAME_DESIGN.name, CLASSIC.name, advice={"borrow": borrow}, **settings)[-1]
        for borrow in (False, True)
    ]
    left = float(np.mean(population(clinic).seq - best(clinic, "holladay1").refraction(population(clinic))))
    return [
        abs(left - float(miss(clinic, "holladay1", one.recommended.constants).mean())) if one.recommended else np.nan
        for one in found
    ]


def _gains() -> StudyResult:
    rows, missed = [], []
    for name, (lens, others, targets) in CASES.items():
        for size in SIZES:
            row = [name, str(size)]
            for kind, myopic in POPULATIONS.items():
                runs = np.array(for_seeds(partial(distances, lens, size, others, myopic), CLINICS, FIRST_SEED))
                alone, borrowed = np.sqrt(
                    np.nanmean(np.where(np.isnan(runs).any(axis=1, keepdims=True), np.nan, runs) ** 2, axis=0)
                )
                row += [f"{after:.3f} ({after / before:.2f})" for before, after in zip(alone, borrowed, strict=True)]
                limits = [*(targets if size == SIZES[0] else (NO_HARM, NO_HARM)), NO_HARM]
                missed += [
                    f"{name}, {size} eyes, {kind}, {FORMULAS[formula].title}: at most {limit}"
                    for formula, ratio, limit in zip(SHOWN, borrowed / alone, limits, strict=True)
                    if ratio > limit
                ]
            rows.append(row)
    columns = [
        np.sqrt(np.nanmean(np.square(for_seeds(partial(column_distances, 24, myopic), CLINICS, FIRST_SEED)), axis=0))
        for myopic in POPULATIONS.values()
    ]
    return StudyResult(
        "What a lens gains from the clinic",
        f"Traced truth, {CLINICS} clinics a cell. A lens stands beside 600 eyes of a workhorse, or alone. The figure "
        "is the rms distance, in dioptres on new eyes, between the predictions with its recommended constants and "
        "with its best ones. In brackets is the ratio to its own eyes' fit, which is what `advice.borrow: false` and "
        "release 0.1.0 give. The other design has the index 1.46 against 1.55, and nine tenths of its power in front. "
        "The targets at 24 eyes are 0.8 for SRK/T and 0.5 for Haigis, or 0.8 and 0.6 for the other design, and 1.05 "
        "everywhere else.",
        [
            "Lens",
            "Eyes",
            *(
                f"{FORMULAS[formula].title}{', myopic' * myopic}"
                for myopic in POPULATIONS.values()
                for formula in SHOWN
            ),
        ],
        rows,
        "With Holladay 1's predictions as an undisclosed column, the mean error that 24 eyes' estimate leaves is "
        + " and ".join(f"{after:.3f} D ({after / before:.2f})" for before, after in columns)
        + " in the two populations.",
        missed,
    )


def _changed_biometer(lens: Implant, myopic: bool, seed: int) -> Eyes:
    biometers = replace(CLASSIC, period=(0, 0.75)), replace(SEGMENTS, period=(0.7, 1))
    return TracedClinic((replace(WORKHORSE, share=1), lens), biometers, myopic=myopic).simulate(700, seed)


def _arrived_together(myopic: bool, seed: int) -> Eyes:
    """The new lens has only the new biometer, which has seen some 25 eyes of the workhorse."""
    late = replace(one_group(SAME_DESIGN, myopic, SEGMENTS), first_day="2026-06-01", days=190)
    parts = one_group(WORKHORSE, myopic), late, replace(late, lenses=(WORKHORSE,))
    return together(
        [
            clinic.simulate(count, 3 * seed + number)
            for number, (clinic, count) in enumerate(zip(parts, (500, 150, 25), strict=True))
        ]
    )


def _after_a_step(myopic: bool, seed: int) -> Eyes:
    eyes = small_beside(SAME_DESIGN, 60, 600, myopic, seed)
    return replace(eyes, seq=eyes.seq - 0.5 * (eyes.surgery_date < np.sort(eyes.surgery_date)[-200]))


def margins_hold(case: str, myopic: bool, seed: int) -> list[float]:
    """For each formula: 1 if an average eye's prediction is within the margin of the best, or NaN without one."""
    make, lens, biometer = MARGIN_CASES[case]
    clinic, held = one_group(lens, myopic, biometer), dict.fromkeys(SHOWN, np.nan)
    for one in calibrations(make(myopic, seed), lens.name, biometer.name, lenses={lens.name: {"in_use": True}}):
        if one.recommended and one.recommended.margin:
            ours, right = (
                one.fit.formula.vector(own) for own in (one.recommended.constants, best(clinic, one.formula).constants)
            )
            held[one.formula] = float(
                abs((ours - right) @ average_slopes(one.scope, ours, None)[:, 0]) <= one.recommended.margin
            )
    return list(held.values())


MARGIN_CASES: dict[str, tuple[Callable[[bool, int], Eyes], Implant, Biometer]] = {
    "24 eyes beside 600": (partial(small_beside, SAME_DESIGN, 24, 600), SAME_DESIGN, CLASSIC),
    "24 eyes of another design beside 600": (partial(small_beside, OTHER_DESIGN, 24, 600), OTHER_DESIGN, CLASSIC),
    SMALLEST: (partial(small_beside, SAME_DESIGN, 24, 0), SAME_DESIGN, CLASSIC),
    "The only lens, 300 eyes": (partial(small_beside, SAME_DESIGN, 300, 0), SAME_DESIGN, CLASSIC),
    "A lens with no eyes on the new biometer": (
        partial(_changed_biometer, replace(SAME_DESIGN, share=0.15, period=(0, 0.7))),
        SAME_DESIGN,
        SEGMENTS,
    ),
    "Arrived together: the new lens on the new biometer": (_arrived_together, SAME_DESIGN, SEGMENTS),
    "Arrived together: the new lens on the old biometer": (_arrived_together, SAME_DESIGN, CLASSIC),
    "Arrived together: the workhorse on the new biometer": (_arrived_together, WORKHORSE, SEGMENTS),
    "60 eyes beside 600, after a step of 0.5 D": (_after_a_step, SAME_DESIGN, CLASSIC),
}


def _margins() -> StudyResult:
    rows, missed = [], []
    for case in MARGIN_CASES:
        clinics = MARGIN_CLINICS * (SMALL_REPEATS if case == SMALLEST else 1)
        runs = [
            np.array(for_seeds(partial(margins_hold, case, myopic), clinics, FIRST_SEED))
            for myopic in POPULATIONS.values()
        ]
        shares = 100 * np.nanmean(runs, axis=1).ravel()
        rows.append([case, *(f"{share:.1f} %" for share in shares), f"{100 * np.mean(~np.isnan(runs)):.0f} %"])
        missed += [f"92 to 98 % ({case})"] * bool(shares.min() < 92 or shares.max() > 98)
    return StudyResult(
        "The margins of the recommended constants",
        f"Traced truth, {MARGIN_CLINICS} clinics a cell, and {SMALL_REPEATS} times as many of the smallest: "
        "the share in which an average eye's prediction lies within the 95 % margin of the one with the best "
        "constants. The target is 92 to 98 %. The new biometer gives a sum "
        "of segments, and reads radii 0.02 mm flatter. Where it arrived with a new lens, it has 150 eyes of that lens "
        "and 25 of the workhorse.",
        [
            "Clinic",
            *(
                f"{FORMULAS[formula].title}{', myopic' * myopic}"
                for myopic in POPULATIONS.values()
                for formula in SHOWN
            ),
            "Given constants",
        ],
        rows,
        missed=missed,
    )


def findings() -> list[StudyResult]:
    return [_gains(), _margins()]
