"""How often nominal 90 % intervals hold the truth."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from iolopt.calibration.fit import Fit, Intervals, fit_group
from iolopt.cohort.groups import Group
from iolopt.formulas import FORMULAS
from iolopt.formulas.formula import Formula
from iolopt.jobs.bootstrap import resampled
from iolopt.settings import ObjectiveName, Settings
from iolopt.settings.bootstrap import BootstrapSettings
from iolopt.simulation.traced import TracedClinic
from validation.study import StudyResult, for_seeds

CLINICS = [TracedClinic(fellow_share=0.9, myopic=myopic) for myopic in (False, True)]
SETTINGS = Settings(level=0.9)
LOW, HIGH = 86, 94
POPULATION = 300_000
SHOWN = ("srkt", "hofferq", "holladay1", "haigis", "castrop")
ROUGH: tuple[tuple[ObjectiveName, str], ...] = (
    ("mean", "srkt"),
    ("sd", "haigis"),
    ("mae", "srkt"),
    ("mae", "haigis"),
    ("median", "srkt"),
    ("median", "haigis"),
    ("medae", "srkt"),
    ("medae", "haigis"),
    ("interval", "haigis"),
)
COHORTS = (
    "The truth is traced, and 90 % of eyes have their fellow. The true constants are each objective's optimum for a "
    "very large cohort. A cell has the ordinary population and then the myopic one, and a triplet shows the range "
    "over its three constants."
)


class Case(NamedTuple):
    formula: str
    objective: ObjectiveName
    clinic: TracedClinic


def _fit(case: Case, eyes: int, seed: int) -> tuple[Fit[Formula], Settings]:
    settings = replace(SETTINGS, objective=case.objective, seed=seed)
    return fit_group(Group({}, case.clinic.simulate(eyes, seed)), FORMULAS[case.formula], settings), settings


@cache
def truth(case: Case) -> list[float]:
    fit, _ = _fit(case, POPULATION if case.objective in ("rms", "mean", "sd", "mae") else 40_000, 10**6)
    assert fit.solution is not None
    return fit.solution.constants.tolist()


def _holds(intervals: Intervals | None, constants: list[float]) -> list[float]:
    """NaN for a cohort that is given no intervals."""
    if intervals is None:
        return [np.nan] * len(constants)
    return [low <= value <= high for (low, high), value in zip(intervals.values(), constants, strict=True)]


def optimise_holds(case: Case, eyes: int, constants: list[float], seed: int) -> list[float]:
    return _holds(_fit(case, eyes, seed)[0].intervals(SETTINGS.level), constants)


def bootstrap_holds(
    method: Literal["patients", "residuals"], case: Case, eyes: int, constants: list[float], seed: int
) -> list[float]:
    fit, settings = _fit(case, eyes, seed)
    done = resampled([fit], replace(settings, bootstrap=BootstrapSettings(1000, method))).get(fit)
    return _holds(done and {name: spread.interval for name, spread in done[0].constants.items()}, constants)


def _table(
    title: str, method: str, sizes: list[int], rows: dict[str, list[np.ndarray]], judged: list[str]
) -> StudyResult:
    def cell(shares: np.ndarray) -> str:
        ranges = ("–".join(dict.fromkeys(f"{share:.0f}" for share in (own.min(), own.max()))) for own in shares)
        return "; ".join(ranges) + " %"

    missed = [
        f"{name} at {eyes} eyes"
        for name in judged
        for eyes, shares in zip(sizes, rows[name], strict=True)
        if shares.min() < LOW - 0.5 or shares.max() >= HIGH + 0.5
    ]
    header = ["", *(f"{eyes} eyes" for eyes in sizes)]
    return StudyResult(title, method, header, [[name, *map(cell, row)] for name, row in rows.items()], missed=missed)


def _shares(
    trial: Callable[..., list[float]], formula: str, objective: ObjectiveName, eyes: int, cohorts: int
) -> np.ndarray:
    """A row for each population."""
    cases = [Case(formula, objective, clinic) for clinic in CLINICS]
    return 100 * np.nanmean([for_seeds(partial(trial, case, eyes, truth(case)), cohorts) for case in cases], axis=1)


def findings() -> list[StudyResult]:
    sizes, rough_sizes, resampled_sizes = [20, 50, 100, 888], [20, 100], [100, 300, 888]
    least_squares = {
        FORMULAS[name].title: [_shares(optimise_holds, name, "rms", eyes, 1000) for eyes in sizes] for name in SHOWN
    }
    others = {
        f"`{objective}`, {FORMULAS[name].title}": [
            _shares(optimise_holds, name, objective, eyes, 200) for eyes in rough_sizes
        ]
        for objective, name in ROUGH
    }
    methods: tuple[Literal["patients", "residuals"], ...] = ("patients", "residuals")
    resampled = {
        f"`{method}`, {FORMULAS[name].title}": [
            _shares(partial(bootstrap_holds, method), name, "rms", eyes, 600) for eyes in resampled_sizes
        ]
        for method in methods
        for name in ("srkt", "haigis", "castrop")
    }
    return [
        _table(
            "90 % intervals of `optimise`",
            f"The share of 1,000 cohorts whose interval held the truth; the target is {LOW} to {HIGH} %. {COHORTS}",
            sizes,
            least_squares,
            list(least_squares),
        ),
        _table(
            "90 % intervals of `optimise`, for the other objectives",
            "The same with 200 cohorts, so each share is uncertain by about 4 points. A share above the target "
            "means that the intervals are wider than they need to be.",
            rough_sizes,
            others,
            list(others),
        ),
        _table(
            "90 % intervals of `bootstrap`",
            "The same with 600 cohorts of 1,000 resamples. The target holds for `patients`, the default.",
            resampled_sizes,
            resampled,
            [name for name in resampled if "patients" in name],
        ),
    ]
