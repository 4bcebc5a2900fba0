"""The one place where a cohort gets its calibrations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from iolopt.arrays import Bools
from iolopt.calibration.borrow import Projection, project
from iolopt.calibration.calculator_check import CalculatorCheck, cause_of
from iolopt.calibration.calibration import Calibration
from iolopt.calibration.drift import drift_of
from iolopt.calibration.fit import FEWEST_EYES, Fit, fit_group
from iolopt.calibration.history import History, find_history
from iolopt.calibration.in_use import spread_over_lenses
from iolopt.calibration.misses import with_misses
from iolopt.calibration.pools import PLENTY, Pool, form_pools
from iolopt.calibration.practice import Practice, find_practice
from iolopt.calibration.published import calibrate_formula
from iolopt.calibration.situation import Situation
from iolopt.calibration.to_predict import with_own_formulas, with_track_records
from iolopt.calibration.undisclosed import ColumnOfGroup, calibrate_column, column_start
from iolopt.cohort.groups import Group
from iolopt.cohort.load import SURGERY, AnyFormula, Cohort
from iolopt.cohort.retired import retired
from iolopt.elp.clinic import ClinicModel, anatomical
from iolopt.eyes import Eyes
from iolopt.findings import Finding
from iolopt.findings.calibration import OutOfUse
from iolopt.formulas.formula import Formula, LensFormula
from iolopt.progress import track
from iolopt.settings import Settings
from iolopt.stats.metrics import rms


def calibrate(
    cohort: Cohort[AnyFormula], settings: Settings, to_predict: bool = False, own_formula: bool = False
) -> list[Calibration]:
    """For each group in turn: the cohort's formulas, and then the undisclosed ones.

    With `to_predict` they have track records, and there follow the lenses and biometers in use that have constants
    and no eyes together.
    """
    if unplaced := spread_over_lenses(cohort.eyes, settings):
        cohort.ledger.note(unplaced)
        settings = replace(settings, current={}, used_before={}, made_with={})
    # `compare` also takes eyes that have only an outcome and other calculators' predictions.
    groups = [
        Group(group.labels, eyes) for group in cohort.groups if len(eyes := group.eyes.take(group.eyes.has(SURGERY)))
    ]
    run = Calibrator(cohort.formulas, retired(cohort.ledger, settings), groups, settings)
    pools = track("Lenses", form_pools(groups, settings))
    found = [one for pool in pools for one in run.of_pool(pool, to_predict, own_formula)]
    place = {tuple(group.labels.values()): position for position, group in enumerate(groups)}
    return sorted(found, key=lambda one: place.get(tuple(one.group.values()), len(place)))


def best_fit(fits: Sequence[Fit[Formula]]) -> Fit[Formula] | None:
    """The best-fitting formula among those that cover nearly all the eyes."""
    most = max((len(fit.eyes) for fit in fits), default=0)
    sound = [fit for fit in fits if not fit.doubts and len(fit.eyes) >= 0.9 * most]
    return min(sound, key=lambda fit: float(rms(fit.errors)), default=None)


class Calibrator:
    def __init__(
        self,
        formulas: Sequence[Formula],
        gone: Mapping[tuple[str, str], OutOfUse],
        groups: Sequence[Group],
        settings: Settings,
    ) -> None:
        self.formulas, self.gone, self.settings = formulas, gone, settings
        self.eyes = sum(len(group.eyes) for group in groups)
        self.practices = {group: self._practice(group, group.eyes) for group in groups}
        self.unexplained: dict[str | None, list[CalculatorCheck]] = defaultdict(list)
        for group, (_, practice) in self.practices.items():
            checks = [check for check in practice.checks if cause_of(check) not in (None, "another constant")]
            self.unexplained[group.labels.get("biometer")] += checks

    def of_pool(self, pool: Pool, to_predict: bool, own_formula: bool) -> list[Calibration]:
        settings, history = self.settings, None
        if len(pool.eyes) >= FEWEST_EYES:
            start = anatomical(settings.castrop.settled_for(pool.eyes))
            history = find_history(pool, start, settings.advice.threshold, len(pool.eyes) / self.eyes)
        # Other objectives and solvers are asked for to see what they give on a group's own eyes.
        borrows = (
            history if settings.advice.borrow and (settings.objective, settings.solver) == ("rms", "auto") else None
        )
        extra = [group for group in pool.untried() if not self._out_of_use(group)] if to_predict and borrows else []
        for group in extra:
            self.practices[group] = self._practice(
                group, pool.eyes.take(pool.members({"biometer": group.labels["biometer"]}))
            )
        situations = [self._situation(group, pool, history) for group in (*pool.groups, *extra)]
        fits = [
            [fit_group(one.group, formula, settings, settled=True) for formula in self.practices[one.group][0]]
            for one in situations
        ]

        found: list[list[Calibration]] = []
        for situation, own in zip(situations, fits, strict=True):
            gaining = [fit for fit in own if borrows and _gains(fit.formula, pool, borrows)]
            projection = None
            if borrows and gaining:
                projection = _projection(pool, borrows.model, situation.group, situation.counted)
            found.append([calibrate_formula(fit, situation, projection if fit in gaining else None) for fit in own])
        for header in settings.predictions:
            columns = [ColumnOfGroup(header, one, best_fit(own)) for one, own in zip(situations, fits, strict=True)]
            for own_found, calibration in zip(found, _of_column(columns, pool, borrows), strict=True):
                own_found += [calibration] if calibration else []
        every = with_misses([one for own in found for one in own if one.recommended or not one.untried], settings)
        every = with_track_records(every, settings.level) if to_predict else every
        return with_own_formulas(every, pool, history, settings) if own_formula and history else every

    def _practice(self, group: Group, like: Eyes) -> tuple[list[Formula], Practice]:
        formulas = [
            formula.settled_for(like.take(like.has(formula.needs)), self.settings.castrop) for formula in self.formulas
        ]
        return formulas, find_practice(group, formulas, self.settings)

    def _out_of_use(self, group: Group) -> list[Finding]:
        return [self.gone[pair] for pair in group.labels.items() if pair in self.gone]

    def _situation(self, group: Group, pool: Pool, history: History | None) -> Situation:
        members, episodes = pool.members(group.labels), history.episodes if history else []
        holds = ~np.any([members & False, *(one.past for one in episodes if one.past is not None)], axis=0)[members]
        findings = [episode.finding for episode in episodes if episode.concerns[members].any()]
        practice = replace(self.practices[group][1], unexplained=self.unexplained[group.labels.get("biometer")])
        drift = drift_of(group, findings, history.likeliest) if history else None
        unsettled = [finding for episode in episodes for finding in episode.unsettled(group.labels)]
        out_of_use = self._out_of_use(group)
        return Situation(group, holds, findings, unsettled, drift, practice, out_of_use, self.settings)


def _gains(formula: Formula, pool: Pool, history: History) -> bool:
    """Nothing is known of the shape of a user's own formula."""
    return isinstance(formula, LensFormula) and (len(formula.constants) > 1 or _one_constant_gains(pool, history))


def _one_constant_gains(pool: Pool, history: History) -> bool:
    """A lone group in which nothing has changed has no other eyes to borrow from."""
    return len(pool.groups) > 1 or bool(history.times)


def _projection(pool: Pool, model: ClinicModel, group: Group, counted: Bools) -> Projection | None:
    own = Group(group.labels, group.eyes.take(counted))
    return project(pool, model, own) if len(own.eyes) <= PLENTY else None


def _of_column(columns: Sequence[ColumnOfGroup], pool: Pool, history: History | None) -> Iterator[Calibration | None]:
    """From a model of the column's own errors, once all its predictions are moved to one constant.

    None for a group in which the column turned out to be one of our formulas.
    """
    header = columns[0].header
    undisclosed = [header in column.situation.practice.undisclosed for column in columns]
    known = [
        one.origin for one, own in zip(columns, undisclosed, strict=True) if own and not one.questions and len(one.eyes)
    ]
    known = [origin for origin in known if not np.isnan(origin.today)]
    model, common = None, known[0].today if known else np.nan
    if known and history and _one_constant_gains(pool, history):
        eyes = Eyes.stacked([column.as_made_with(known[0].name, common) for column in columns[: len(pool.groups)]])
        model = (
            pool.learn(column_start(header), history.times, eyes) if eyes.has(["seq"]).sum() >= FEWEST_EYES else None
        )
    for column, own in zip(columns, undisclosed, strict=True):
        usable = model and own and column.origin.name == known[0].name
        projection = _projection(pool, model, column.situation.group, column.counted) if model and usable else None
        yield calibrate_column(column, projection, common) if own else None
