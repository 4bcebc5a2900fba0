"""How certain the constants are: the bootstrap of Langenbucher and others (2022), and the same by patient."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import erf, sqrt
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import Fit, fit_group, prepare_fitting
from iolopt.calibration.typical_eyes import NAMED_LENGTHS, typical_model
from iolopt.formulas.formula import Formula
from iolopt.intake.read import Data
from iolopt.jobs.bootstrap.resampling import METRICS, TRENDS, Resamples, resample, trend_measures
from iolopt.jobs.optimise.results import Intervals, certainty
from iolopt.jobs.report import Account, Report
from iolopt.plain import DETAIL
from iolopt.settings import Settings
from iolopt.settings.resolve import Config
from iolopt.stats.metrics import Metrics, quantiles, summarise
from iolopt.stats.student import critical_t
from iolopt.stats.trends import Lines

FEWEST_FOR_PERCENTILES = 100
FEWEST_PATIENTS = 5
MOST_FAILURES = 0.01
# Below this many resamples beyond each end of an interval, the ends are largely chance.
FEWEST_IN_TAIL = 5


@dataclass(frozen=True)
class Spread:
    mean: float
    median: float
    sd: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Trend:
    """The error's line against a measure, in dioptres for each unit of it."""

    intercept: float
    slope: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Margin:
    """How far the resamples' predicted refractions lie from the full fit's, for a typical eye of this length."""

    al: float
    sd: float
    interval: tuple[float, float]
    beyond_the_data: bool


@dataclass(frozen=True)
class Resampled:
    resamples: int
    failed: int
    on_bound: int
    constants: dict[str, Spread]
    correlations: dict[str, float | None]  # by "first/second"
    metrics: dict[str, Spread]
    trends: dict[str, Trend]
    predictions: dict[str, Margin]


@dataclass(frozen=True, kw_only=True)
class BootstrapResult:
    group: dict[str, str]
    formula: str
    eyes: int
    constants: dict[str, float] | None = None
    rounded: dict[str, float] | None = None
    intervals: Intervals | None = None
    metrics: Metrics | None = None
    advice: None = None
    flags: list[str]
    notes: list[str]
    bootstrap: Resampled | None = None
    fit: Fit[Formula] = field(metadata=DETAIL, repr=False, compare=False)
    resamples: Resamples | None = field(default=None, metadata=DETAIL, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Bootstrap(Report):
    command: str = "bootstrap"
    results: list[BootstrapResult]


def bootstrap(
    data: Data, config: Config = None, *, formulas: Sequence[str | Formula] | None = None, **options: Any
) -> Bootstrap:
    """Refit each formula to resamples of each group. The arguments are those of `optimise`."""
    cohort, settings = prepare_fitting(data, config, formulas, options)
    fits = (fit_group(group, formula, settings) for group in cohort.groups for formula in cohort.formulas)
    return Bootstrap(
        data=Account.of(cohort.ledger), settings=settings, results=[bootstrap_result(fit, settings) for fit in fits]
    )


def percentile_level(fit: Fit[Formula], settings: Settings) -> float:
    """The central share of the resamples that gives an interval at the chosen level.

    Resampling patients understates the scatter as a z interval does beside a t interval, so the share is raised
    to match (Hesterberg's expanded percentiles). The paper's scheme keeps its plain percentiles.
    """
    if settings.bootstrap.method == "residuals":
        return settings.level
    patients = int(fit.patient.max()) + 1
    degrees = max(patients - len(fit.formula.constants), 1)
    return erf(critical_t(settings.level, degrees) * sqrt(patients / degrees / 2))


def margins(fit: Fit[Formula], resamples: Resamples, lengths: Floats, level: float) -> list[Margin]:
    assert fit.solution is not None
    model = typical_model(fit, fit.solution.constants, lengths)
    changes = model.predict(resamples.constants[resamples.converged]) - model.predict(fit.solution.constants)
    beyond = (lengths < fit.eyes.al.min()) | (lengths > fit.eyes.al.max())
    return [
        Margin(length, spread.sd, spread.interval, outside)
        for length, spread, outside in zip(lengths.tolist(), _spreads(changes, level), beyond.tolist(), strict=True)
    ]


def bootstrap_result(fit: Fit[Formula], settings: Settings) -> BootstrapResult:
    formula = fit.formula
    result = BootstrapResult(
        group=fit.group.labels,
        formula=formula.name,
        eyes=len(fit.eyes),
        flags=list(fit.doubts),
        notes=formula.notes(fit.eyes),
        fit=fit,
    )
    if fit.solution is None:
        return result
    constants = fit.solution.constants
    result = replace(result, constants=fit.constants, rounded=fit.rounded, metrics=summarise(fit.errors))
    resamples = resample(fit, constants, settings) if fit.patient.max() + 1 >= FEWEST_PATIENTS else None
    if resamples is None or resamples.converged.sum() < 2:
        return replace(result, flags=[*result.flags, "There are too few patients or sound refits to resample."])

    summary = _summary(fit, resamples, percentile_level(fit, settings))
    intervals = {name: spread.interval for name, spread in summary.constants.items()}
    if len(fit.eyes) < FEWEST_FOR_PERCENTILES:
        sound = certainty(fit, settings)[0] or intervals
        intervals = {
            name: (min(low, sound[name][0]), max(high, sound[name][1])) for name, (low, high) in intervals.items()
        }
        widened = {name: replace(spread, interval=intervals[name]) for name, spread in summary.constants.items()}
        summary = replace(summary, constants=widened)
    flags = result.flags + _cautions(len(fit.eyes), summary, settings.level)
    return replace(result, intervals=intervals, flags=flags, bootstrap=summary, resamples=resamples)


def _summary(fit: Fit[Formula], resamples: Resamples, level: float) -> Resampled:
    names, good = fit.formula.constant_names, resamples.converged
    constants, measures = resamples.constants[good], trend_measures(fit)
    with np.errstate(all="ignore"):  # a constant that never leaves its bound has no correlation
        correlations = np.atleast_2d(np.corrcoef(constants.T))
    trends = {}
    for name, values, height, slope, slopes in zip(
        TRENDS, measures, *Lines(measures).through(fit.errors), resamples.slopes[good].T, strict=True
    ):
        if np.isfinite(slopes).sum() > 1:
            (spread,) = _spreads(slopes[np.isfinite(slopes), None], level)
            trends[name] = Trend(float(height - slope * values.mean()), float(slope), spread.interval)
    return Resampled(
        resamples=len(good),
        failed=int((~good).sum()),
        on_bound=int(fit.problem.on_bound(constants).any(axis=1).sum()),
        constants=dict(zip(names, _spreads(constants, level), strict=True)),
        correlations={
            f"{names[i]}/{names[j]}": float(correlations[i, j]) for i, j in combinations(range(len(names)), 2)
        },
        metrics=dict(zip(METRICS, _spreads(resamples.metrics[good], level), strict=True)),
        trends=trends,
        predictions=dict(
            zip(NAMED_LENGTHS, margins(fit, resamples, np.array([*NAMED_LENGTHS.values()]), level), strict=True)
        ),
    )


def _spreads(table: Floats, level: float) -> list[Spread]:
    """One for each column."""
    medians, lows, highs = quantiles(table.T, 0.5, (1 - level) / 2, (1 + level) / 2)
    columns = np.array([table.mean(axis=0), medians, table.std(axis=0, ddof=1), lows, highs])
    return [Spread(mean, median, sd, (low, high)) for mean, median, sd, low, high in columns.T.tolist()]


def _cautions(eyes: int, summary: Resampled, level: float) -> list[str]:
    cautions = []
    if eyes < FEWEST_FOR_PERCENTILES:
        cautions.append(
            f"Below {FEWEST_FOR_PERCENTILES} eyes the bootstrap is too narrow. The constants' intervals were widened "
            "to those of optimise; the other intervals are not to be relied on."
        )
    if summary.failed > MOST_FAILURES * summary.resamples:
        cautions.append(f"{summary.failed} refits failed and were left out, so the intervals may be too narrow.")
    if summary.on_bound > MOST_FAILURES * summary.resamples:
        cautions.append(f"{summary.on_bound} refits ended on a bound, which cuts the intervals short. Widen 'bounds'.")
    if summary.resamples * (1 - level) / 2 < FEWEST_IN_TAIL - 1e-9:
        cautions.append(
            f"{summary.resamples} resamples are too few for {100 * level:g} % intervals. Raise --resamples."
        )
    return cautions
