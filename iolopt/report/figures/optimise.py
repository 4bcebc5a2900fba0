"""The figures of `optimise`."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from iolopt.arrays import Floats
from iolopt.findings.calibration import Drifted, SeasonalWave, ShiftEnded
from iolopt.jobs.bootstrap.resampling import TRENDS
from iolopt.jobs.optimise import Optimisation
from iolopt.jobs.optimise.results import OptimiseResult
from iolopt.report.figures.figure import (
    BLUE,
    ERROR_LABEL,
    MOST_GROUPS,
    MOST_ROWS,
    ORANGE,
    PALE,
    Canvas,
    Figure,
    forest,
    points_note,
    rows_height,
    scatter,
    stacked_shares,
)
from iolopt.stats.patients import mean_by_patient
from iolopt.stats.trends import line_with_band
from iolopt.wording import sentences
from iolopt.wording.phrases import formula_title, group_title, level_text, measure_title

PERIODS = 12


def figures(run: Optimisation) -> list[Figure]:
    sound = [
        result
        for result in run.results
        if result.fit.rounded and result.intervals and (result.recommended or result.drifted)
    ]
    groups = [list(results) for _, results in groupby(sound, lambda result: result.group)]
    drawn = list(_constants_by_group(run, groups))
    for results in groups[:MOST_GROUPS]:
        shown = _shown(run, results)
        drawn += [_before_and_after(shown), _trends(shown, run.settings.level), _shares(results)]
        if shown.calibration.drift:
            drawn.append(_over_time(shown, run))
    return drawn


def _shown(run: Optimisation, results: Sequence[OptimiseResult]) -> OptimiseResult:
    """The formula that the clinic uses, or else the one that fits best."""
    leads = [lead.formula for lead in run.leads if lead.group == results[0].group]
    return min(results, key=lambda result: (result.formula not in leads, result.metrics and result.metrics.rms))


def _whose(result: OptimiseResult) -> str:
    return f"{group_title(result.group)}, {formula_title(result.formula)}"


def _before_and_after(result: OptimiseResult) -> Figure:
    fit = result.fit
    achieved, predicted = fit.eyes.seq, fit.eyes.seq - fit.errors
    before = fit.problem.errors(fit.formula.vector(result.current.constants)) if result.current else None

    def draw(canvas: Canvas) -> None:
        errors, agreement = canvas.subplots(1, 2, width_ratios=(1.25, 1))
        reach = np.ceil(4 * min(3, np.abs(fit.errors if before is None else [before, fit.errors]).max())) / 4
        edges = np.arange(-reach - 0.125, reach + 0.25, 0.25)

        def shares(values: Floats) -> Floats:
            return 100 * np.histogram(np.clip(values, -reach, reach), edges)[0] / len(values)

        errors.stairs(shares(fit.errors), edges, fill=True, facecolor=PALE, edgecolor=BLUE, linewidth=1, label="Fitted")
        if before is not None:
            errors.stairs(shares(before), edges, color=ORANGE, linestyle="--", linewidth=1.6, label="Current")
            errors.legend()
        errors.axvline(0, color="black", linewidth=0.6)
        errors.set(xlabel=f"{ERROR_LABEL}; plus is more hyperopic", ylabel="Eyes (%)")

        scatter(agreement, predicted, achieved)
        ends = np.array([predicted.min(), predicted.max()])
        agreement.plot(ends, ends, ":", color="black", linewidth=1)
        if predicted.std() > 1e-6 and achieved.std() > 1e-6:
            slope, intercept = np.polyfit(predicted, achieved, 1)
            r_squared = np.corrcoef(predicted, achieved)[0, 1] ** 2
            line = f"y = {slope:.2f} x {'−' if intercept < 0 else '+'} {abs(intercept):.2f}, r² = {r_squared:.2f}"
            agreement.plot(ends, intercept + slope * ends, color=BLUE)
            agreement.set_title(line)
        agreement.set(xlabel="Predicted refraction (D)", ylabel="Achieved refraction (D)")

    caption = (
        f"{_whose(result)}. Left: errors with the {'current and the ' if result.current else ''}fitted constants. "
        f"Right: achieved against predicted refraction, with its line; the dotted one is exact agreement."
        f"{points_note(result.eyes)}"
    )
    return Figure("errors", caption, 3, draw)


def _trends(result: OptimiseResult, level: float) -> Figure:
    fit = result.fit

    def draw(canvas: Canvas) -> None:
        panels = canvas.subplots(1, len(TRENDS), sharey=True)
        for axes, name in zip(panels, TRENDS, strict=True):
            values = fit.eyes.measure(name)
            scatter(axes, values, fit.errors)
            axes.axhline(0, color="black", linewidth=0.6)
            if np.ptp(values) > 0:
                grid = np.linspace(values.min(), values.max(), 25)
                line, margin = line_with_band(fit.errors, values, fit.patient, grid, level)
                axes.fill_between(grid, line - margin, line + margin, color=BLUE, alpha=0.3, linewidth=0, zorder=3)
                axes.plot(grid, line, color=BLUE)
            axes.set_xlabel(measure_title(name))
        panels[0].set_ylabel(ERROR_LABEL)

    caption = (
        f"{_whose(result)}. Errors with the fitted constants, with a straight trend and its {level_text(level)}. "
        f"A slope shows where the formula is weak.{points_note(result.eyes)}"
    )
    return Figure("trends", caption, 2.7, draw)


def _shares(results: Sequence[OptimiseResult]) -> Figure:
    rows = {}
    for result in results:
        if result.current:
            rows[f"{formula_title(result.formula)}, current"] = result.current.metrics
        if result.metrics:
            rows[f"{formula_title(result.formula)}, fitted"] = result.metrics
    caption = (
        f"{group_title(results[0].group)}. The share of eyes within each limit, on the eyes that were fitted. "
        "That flatters formulas with three constants; iolopt compare ranks them fairly."
    )
    return Figure(
        "shares", caption, rows_height(len(rows)), lambda canvas: stacked_shares(canvas, [*rows], [*rows.values()])
    )


def _over_time(result: OptimiseResult, run: Optimisation) -> Figure:
    eyes, errors = result.fit.eyes, result.fit.errors
    dated = np.flatnonzero(~np.isnat(eyes.surgery_date))
    periods = np.array_split(dated[np.argsort(eyes.surgery_date[dated])], max(2, min(PERIODS, len(dated) // 20)))
    changes = [it for it in result.findings if isinstance(it, Drifted | ShiftEnded | SeasonalWave)]

    def draw(canvas: Canvas) -> None:
        axes = canvas.subplots()
        for period in periods:
            mean = mean_by_patient(errors[period], np.unique(eyes.patient[period], return_inverse=True)[1])
            day = eyes.surgery_date[period[len(period) // 2]]
            axes.plot([day, day], mean.interval(run.settings.level), color=BLUE, linewidth=1)
            axes.plot(day, mean.value, "o", color=BLUE)
        axes.axhline(0, color="black", linewidth=0.6)
        for change in changes:
            if isinstance(change, ShiftEnded):
                axes.axvspan(np.datetime64(change.since), np.datetime64(change.until), color=ORANGE, alpha=0.15)
            elif isinstance(change, Drifted) and change.shape == "step":
                axes.axvline(np.datetime64(change.since), color=ORANGE, linestyle="--")
        axes.set(xlabel="Date of surgery", ylabel="Mean error (D)")

    finding = " ".join(sentences(changes)) or "No drift was found."
    caption = (
        f"{_whose(result)}. The mean error over time, in runs of about {len(periods[0]):,} eyes, "
        f"each with its {level_text(run.settings.level)}. {finding}"
    )
    return Figure("drift", caption, 2.3, draw)


def _constants_by_group(run: Optimisation, groups: Sequence[Sequence[OptimiseResult]]) -> Iterator[Figure]:
    """For a formula with one constant if there is one, since a triplet's constants cannot be compared one by one."""
    if len(groups) < 2:
        return
    leads = [lead.formula for lead in run.leads]
    chosen = min(groups[0], key=lambda result: (len(result.fit.formula.constants), result.formula not in leads))
    results = [result for results in groups for result in results if result.formula == chosen.formula][:MOST_ROWS]
    names = chosen.fit.formula.constant_names

    def draw(canvas: Canvas) -> None:
        for axes, name in zip(canvas.subplots(1, len(names), sharey=True, squeeze=False)[0], names, strict=True):
            values = [(result.constants or {})[name] for result in results]
            intervals = [(result.intervals or {})[name] for result in results]
            forest(axes, [f"{group_title(result.group)} ({result.eyes})" for result in results], values, intervals)
            axes.set_xlabel(f"{formula_title(chosen.formula)} constant {name}")

    caption = f"Each group's constant with its {level_text(run.settings.level)}, and its number of eyes in brackets."
    if len(groups) > MOST_GROUPS:
        caption += f" The figures that follow are for the {MOST_GROUPS} largest of the {len(groups)} groups."
    yield Figure("groups", caption, rows_height(len(results)) - 0.3, draw)
