"""One group's new eyes under each of its formulas."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.calibration.bands import ANY_EYE
from iolopt.cohort.groups import Group
from iolopt.elp.placed import Placed
from iolopt.eyes import Eyes
from iolopt.findings import Finding
from iolopt.findings.jobs import ClinicAlone, ConstantsOff, FormulaMissed
from iolopt.formulas.black_box import BlackBoxAt
from iolopt.jobs.predict.cautions import disagreements, unnatural_corneas
from iolopt.jobs.predict.past import Refinement
from iolopt.jobs.predict.predictor import Flags, Predictor, each
from iolopt.jobs.predict.results import Lens, Prediction, Unrefined
from iolopt.wording import sentences

LENS_STEP = 0.5
IMPLANTED, NEAREST, FURTHER = 0, slice(1, 3), slice(3, 5)


@dataclass(frozen=True, eq=False)
class Served:
    """A predictor with a group's eyes, of which it is `able` to predict some."""

    predictor: Predictor
    able: Bools
    placed: Placed | BlackBoxAt
    refinement: Refinement | None

    def holds(self, eyes: Eyes) -> Bools:
        """For which eyes the past speaks for it. A formula gives way in the kinds of eye that it missed."""
        proven = self.predictor.track_record is not None and not self.predictor.unproven
        return ~np.any([np.full(len(eyes), not proven), *(miss.kind.among(eyes) for miss in self.predictor.misses)], 0)


class Ladder:
    """The implanted lens, the two around the exact power with the closer to the target first, and the next two."""

    def __init__(self, served: Served, eyes: Eyes, level: float, refined: bool) -> None:
        shift, narrowing = served.refinement[:2] if served.refinement and refined else (0.0, 1.0)
        placed, record = served.placed, served.predictor.track_record
        self.exact = placed.power_for(eyes.target - shift)
        around = np.floor(self.exact / LENS_STEP) * LENS_STEP + LENS_STEP * np.array([[0], [1], [-1], [2]])
        self.powers = np.vstack([eyes.iol_power, around])
        self.seq = placed.refraction(self.powers) + shift
        swapped = np.abs(self.seq[2] - eyes.target) < np.abs(self.seq[1] - eyes.target)
        for rows in (self.powers, self.seq):
            rows[NEAREST] = np.where(swapped, rows[NEAREST][::-1], rows[NEAREST])
        self.margin = narrowing * record.half_width(eyes, self.powers, level) if record else np.nan * self.seq

    @property
    def chosen(self) -> Floats:
        return np.where(np.isnan(self.powers[IMPLANTED]), self.powers[1], self.powers[IMPLANTED])

    def lenses(self, rows: slice, own: Bools) -> list[list[Lens]]:
        columns = (values[rows, own].T.tolist() for values in (self.powers, self.seq, self.margin))
        return [
            [
                Lens(power, seq, _around(seq, margin))
                for power, seq, margin in zip(*eye, strict=True)
                if not isnan(power)
            ]
            for eye in zip(*columns, strict=True)
        ]

    def answers(self, own: Bools) -> Iterator[tuple[Any, ...]]:
        """The refraction, exact power, nearest lenses and interval of each of these eyes."""
        columns = _known(self.seq[IMPLANTED, own]), self.margin[IMPLANTED, own].tolist(), _known(self.exact[own])
        for seq, margin, exact, lenses in zip(*columns, self.lenses(NEAREST, own), strict=True):
            yield (
                seq,
                exact,
                lenses,
                _around(seq, margin) if seq is not None else lenses[0].interval if lenses else None,
            )


def plans(group: Group, served: Sequence[Served], level: float, given: bool) -> Iterator[Prediction]:
    """`given` constants come from no earlier run."""
    eyes, ranked = group.eyes, sorted(served, key=lambda one: one.predictor.rank)
    ladders = {one: Ladder(one, eyes, level, refined=True) for one in served}
    leader = np.argmax([one.able * (1 + one.holds(eyes)) for one in ranked], axis=0)
    shared, unchecked = list(unnatural_corneas(eyes)), []
    if given:
        power = np.array([ladders[one].chosen for one in ranked])[leader, np.arange(len(eyes))]
        unchecked = list(disagreements(eyes, [one.placed.refraction(power) for one in served]))
    for one, ladder in ladders.items():
        follow = leader == ranked.index(one)
        findings: dict[int, list[Finding]] = defaultdict(list)
        for position, finding in (
            *shared,
            *each(follow & one.predictor.unproven, ClinicAlone()),
            *one.predictor.doubts(eyes, ladder.powers[1]),
            *(_misses(one.predictor, ranked, eyes) if one.predictor.track_record else unchecked),
            *(one.refinement.findings if one.refinement else ()),
        ):
            findings[position].append(finding)
        yield from _predictions(group, one, ladder, follow, findings, level)


def _predictions(
    group: Group, one: Served, ladder: Ladder, follow: Bools, findings: dict[int, list[Finding]], level: float
) -> Iterator[Prediction]:
    eyes, able, name, arm = group.eyes, one.able, one.predictor.name, one.predictor.arm
    first_eyes = one.refinement.first_eyes if one.refinement else [None] * len(eyes)
    refined = able & np.array([first is not None for first in first_eyes])
    plain = Ladder(one, eyes, level, refined=False).answers(refined) if refined.any() else iter(())
    further = iter(ladder.lenses(FURTHER, able & follow))
    columns = [column[able].tolist() for column in (np.arange(len(eyes)), eyes.source, eyes.row, eyes.side, follow)]
    columns += [_known(eyes.iol_power[able]), _known(eyes.target[able])]
    for (position, source, row, side, follows, *asked), answer in zip(
        zip(*columns, strict=True), ladder.answers(able), strict=True
    ):
        first, own = first_eyes[position], findings.get(position, [])
        found: list[Any] = [*asked, *answer, first and Unrefined(*next(plain)), first, own, sentences(own)]
        found.append(tuple(next(further)) if follows else ())
        yield Prediction(source.file, source.sheet, row, side, group.labels, name, arm, follows, *found)


def _misses(predictor: Predictor, ranked: Sequence[Served], eyes: Eyes) -> Flags:
    for miss in predictor.misses:
        size: dict[str, Any] = {"formula": predictor.name, "eyes": miss.eyes, "dioptres": miss.dioptres}
        others = (one.predictor for one in ranked if one.predictor.track_record and not one.predictor.unproven)
        holds = next((it.name for it in others if not {miss.kind, ANY_EYE} & {own.kind for own in it.misses}), None)
        finding = (
            ConstantsOff(**size) if miss.kind == ANY_EYE else FormulaMissed(**size, **vars(miss.kind), holds=holds)
        )
        yield from each(miss.kind.among(eyes), finding)


def _around(seq: float, margin: float) -> tuple[float, float] | None:
    return None if isnan(margin) else (seq - margin, seq + margin)


def _known(values: Floats) -> list[float | None]:
    return np.where(np.isfinite(values), values, np.full(1, None)).tolist()
