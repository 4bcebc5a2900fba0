"""Columns that a run can do without. Their questions stop nothing."""

import datetime
from collections.abc import Iterator, Sequence

import numpy as np

from iolopt.findings.questions import ColumnByValues, Question
from iolopt.intake.columns.known import DATES
from iolopt.intake.columns.shapes import in_steps, is_usual
from iolopt.intake.optics import CLEAR
from iolopt.intake.proposals.biometry import correlation
from iolopt.intake.proposals.frame import Candidate, EyeFrame, headers_of, reading_as
from iolopt.intake.proposals.outcome import follows_the_optics, is_target, refractions, yardstick_of

CORNEAL_THICKNESS = (0.45, 0.65)  # mm, on average
LONGEST_WAIT = 400  # days between two steps of one eye's treatment, on average
EARLIEST_DAY = (datetime.date(2000, 1, 1) - datetime.date(1970, 1, 1)).days  # before it, a date is one of birth


def optional_questions(frame: EyeFrame) -> Iterator[Question]:
    depths = [own for own in frame.shaped_like("acd", "acd", "aqd") if not in_steps(own.values, 0.25)]
    if not frame.named("acd", "aqd"):
        yield from _depth(depths)
    # A pupil has the size of a lens, but only a thick lens makes the chamber shallow.
    lenses = [
        own for own in frame.shaped_like("lt") if any(correlation(own.values, one.values) < -0.2 for one in depths)
    ]
    corneas = [own for own in frame.free() if is_usual(own.values, "cct") or is_usual(own.values / 1000, "cct")]
    for name, found in (
        ("lt", lenses),
        ("cct", corneas),
        ("wtw", frame.shaped_like("wtw")),
        ("target", _targets(frame)),
    ):
        if not frame.named(name):
            yield from _question(name, found)
    yield from _dates(frame)


def _question(
    name: str, found: Sequence[Candidate], sure: bool = True, names: Sequence[str] = ()
) -> Iterator[Question]:
    if found:
        answers = tuple(reading_as(**{one: own}) for own in found for one in names or [name])
        sure = sure and len(answers) == 1
        yield ColumnByValues(
            name=name,
            columns=headers_of(found),
            median=None if found[0].is_date else found[0].median(),
            proposal=answers[0] if sure else None,
            choices=() if sure else answers,
            stops=False,
        )


def _depth(depths: Sequence[Candidate]) -> Iterator[Question]:
    """Alone, a depth could be from either side of the cornea. Of two that differ by a cornea, the deeper is the ACD."""
    ordered = sorted(depths, key=Candidate.median)
    if len(ordered) == 2 and CORNEAL_THICKNESS[0] < ordered[1].median() - ordered[0].median() < CORNEAL_THICKNESS[1]:
        return _question("acd", ordered[1:])
    if len(ordered) == 1 and ordered[0].says(r"^acd\b(?!.*(int|end|aq))"):
        return _question("acd", ordered)
    return _question("acd", depths, names=("acd", "aqd"))


def _targets(frame: EyeFrame) -> list[Candidate]:
    yardstick = yardstick_of(frame)
    free = [own for own in refractions(frame) if not own.name and is_target(own.values)]
    return [own for own in free if yardstick and follows_the_optics(own.values, yardstick) > CLEAR]


def _dates(frame: EyeFrame) -> Iterator[Question]:
    """An eye is measured, operated on and refracted, in that order."""
    today = (datetime.date.today() - datetime.date(1970, 1, 1)).days
    dates = [own for own in frame.candidates if own.is_date and EARLIEST_DAY < own.median() < today + LONGEST_WAIT]
    free = sorted((own for own in dates if not own.name), key=Candidate.median)
    surgery = frame.named("surgery_date")
    if not surgery:
        middle = [
            own for own in free if len(dates) == 3 and sorted(_follows(own, other) for other in dates) == [-1, 0, 1]
        ]
        surgery = free[0] if len(dates) == len(free) == 1 else next(iter(middle), None)
        yield from _question("surgery_date", [surgery] if surgery else free, sure=bool(surgery))
    for name, order in zip(DATES[::2], (-1, 1), strict=True):
        if surgery and not frame.named(name):
            yield from _question(name, [own for own in free if _follows(own, surgery) == order])


def _follows(one: Candidate, other: Candidate) -> int:
    """1 if it is later in nearly every eye, -1 if earlier, and otherwise 0."""
    days = (one.values - other.values)[np.isfinite(one.values - other.values)]
    if not len(days) or abs(np.median(days)) > LONGEST_WAIT:
        return 0
    return 1 if np.mean(days > 0) > 0.95 else -1 if np.mean(days <= 0) > 0.95 and np.mean(days < 0) > 0.5 else 0
