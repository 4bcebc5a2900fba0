"""What is made of a shift that has ended, a step, a slope, a wave and a new surgeon."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.changes import YEAR, day_numbers
from iolopt.eyes import Eyes
from iolopt.findings.calibration import Drifted
from iolopt.jobs.optimise import optimise
from validation.study import StudyResult, for_seeds
from validation.traced import FIRST_SEED, POPULATIONS, SAME_DESIGN, WORKHORSE, best, miss, one_group, small_beside

CLINICS, EYES = 100, 1000
NAMES = ("step", "slope", "shift-ended", "seasonal-wave", "surgeon-differs")


def _from_the_end(eyes: Eyes) -> Floats:
    return len(eyes) - np.argsort(np.argsort(eyes.surgery_date, kind="stable")).astype(float)


def _new_surgeon(eyes: Eyes) -> Floats:
    new = (_from_the_end(eyes) <= 400) & (eyes.patient // 2 % 2 == 0)
    eyes.labels["surgeon"][new] = "New"
    return 0.4 * new


# Each eye's added error, what is left of it today, and the name that it should get.
CHANGES: dict[str, tuple[Callable[[Eyes], Floats], float, str | None]] = {
    "None": (lambda eyes: np.zeros(len(eyes)), 0, None),
    "0.4 D over 130 eyes, ended 90 eyes ago": (
        lambda eyes: np.where(abs(_from_the_end(eyes) - 155.5) < 65, 0.4, 0),
        0,
        "shift-ended",
    ),
    "A step of 0.35 D over the last 200 eyes": (
        lambda eyes: np.where(_from_the_end(eyes) <= 200, 0.35, 0),
        0.35,
        "step",
    ),
    "A slope of 0.5 D in all": (lambda eyes: 0.5 * (1 - _from_the_end(eyes) / len(eyes)), 0.5, "slope"),
    "A yearly wave of ±0.2 D": (lambda eyes: 0.2 * np.sin(2 * np.pi * day_numbers(eyes) / YEAR), 0, "seasonal-wave"),
    "A new surgeon, 0.4 D off in half of the last 400 eyes": (_new_surgeon, 0, "surgeon-differs"),
}


def outcome(name: str, small: int, myopic: bool, seed: int) -> list[float]:
    """Whether the workhorse hears "change", a drift is found and the name is right. Then the constant's miss."""
    added, today, expected = CHANGES[name]
    clinic = one_group(WORKHORSE, myopic)
    eyes = small_beside(SAME_DESIGN, small, EYES - small, myopic, seed) if small else clinic.simulate(EYES, seed)
    current = {WORKHORSE.name: {"current": {"srkt": dict(best(clinic, "srkt").constants)}}}
    result = optimise(replace(eyes, seq=eyes.seq + added(eyes)), formulas=["srkt"], lenses=current).results[0]
    said = {it.shape if isinstance(it, Drifted) else it.code for it in result.findings} & set(NAMES)
    left = abs(miss(clinic, "srkt", result.recommended.constants).mean() - today) if result.recommended else np.nan
    return [result.advice == "change", result.drifted, said == ({expected} if expected else set()), left]


def findings() -> list[StudyResult]:
    rows, missed = [], []
    for name, (_, today, expected) in CHANGES.items():
        cells = [
            for_seeds(partial(outcome, name, small, myopic), CLINICS, FIRST_SEED)
            for small in (0, 300)
            for myopic in POPULATIONS.values()
        ]
        change, drift, named, left = np.nanmean(cells, axis=1).T
        rows.append(
            [
                name,
                *(f"{100 * own.min():.0f}–{100 * own.max():.0f} %" for own in (change, drift, named)),
                f"{left.max():.3f}",
            ]
        )
        missed += [f'"change" in at most 10 % ({name})'] * bool(not today and change.max() > 0.1)
        missed += [f"found in at least 90 % ({name})"] * bool(expected == "step" and drift.min() < 0.9)
    method = (
        f"Traced truth: {EYES:,} eyes over two years, with the SRK/T constant that was right before the change. "
        f"Each range is over one lens and two, in both populations, with {CLINICS} clinics each. The targets are "
        '"change" in at most 10 % where nothing is left today, and the step found in at least 90 %. The last column '
        "is the mean distance of the recommended constant from today's best, in the worst of the four."
    )
    header = ["Change", 'Hears "change"', "Drift found", "Named rightly, and nothing else", "Miss (D)"]
    return [StudyResult("What has changed", method, header, rows, missed=missed)]
