"""The implanted power and the refraction after surgery, as the columns that the optics explain."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Floats
from iolopt.findings.questions import Answer, ColumnByValues, OutcomeByOptics, Question
from iolopt.intake.columns.known import OUTCOME, POWER, essential_of
from iolopt.intake.columns.shapes import in_steps, is_usual
from iolopt.intake.optics import CLEAR, Yardstick, log_odds
from iolopt.intake.proposals.biometry import correlation, radius
from iolopt.intake.proposals.frame import Candidate, EyeFrame, headers_of, reading_as
from iolopt.intake.vocabulary import AUTOMATIC, EARLY_VISIT

# Scatters around the yardstick, in D. What the biometry explains better than the first is a prediction or a target.
LEAST_SCATTER, MOST_SCATTER = 0.24, 0.9
VARIED_AIMS = 0.5
LEAST_IF_UNROUNDED = 0.3
MOST_WITHOUT_TRENDS = 1.15  # the refraction before surgery follows the axial length
LARGEST_REFRACTION = 30
SEQ_ROUNDING = 0.13


class Refraction(NamedTuple):
    """A way to read the outcome: a column alone, or a sphere with half of a cylinder."""

    column: Candidate
    cylinder: Candidate | None = None
    sign: int = 1  # of a cylinder that has none

    @property
    def values(self) -> Floats:
        return self.column.values + (self.sign * np.nan_to_num(self.cylinder.values) / 2 if self.cylinder else 0)

    @property
    def columns(self) -> list[Candidate]:
        return [self.column, self.cylinder] if self.cylinder else [self.column]

    def answer(self, seq: Candidate | None = None) -> Answer:
        if not self.cylinder:
            return reading_as(seq=self.column)
        answer = reading_as(**({"seq": seq} if seq else {}), sphere=self.column, cylinder=self.cylinder)
        return answer | ({"sign": dict.fromkeys(self.cylinder.headers, "minus")} if self.sign < 0 else {})


def yardstick_of(frame: EyeFrame, power: Candidate | None = None) -> Yardstick | None:
    """Every column that could be a depth or a thickness counts, since a calculator's predictions follow those."""
    al, r, power = frame.named("al"), radius(frame), power or frame.named(*POWER, "lens")
    if not al or r is None or not power:
        return None
    anatomy = [*frame.shaped_like("acd", "acd", "aqd"), *frame.shaped_like("lt", "lt")][:4]
    return Yardstick(al.values, r, power.values, [own.values for own in anatomy], frame.lens)


def power_question(frame: EyeFrame) -> Question | None:
    """A power comes in steps and falls as the eye gets longer. Of several, the outcome follows the implanted one."""
    al = frame.named("al")
    columns = [*frame.free(*POWER), *(own for column in frame.free() if (own := column.in_hundredths()))]
    rivals = [own for own in frame.free() if own.resembles in POWER]
    found = [
        own
        for own in columns
        if is_usual(own.values, "iol_power")
        and in_steps(own.values, 0.25)
        and al
        and correlation(own.values, al.values) < -0.45
    ]
    sure = len(found) == 1
    yardsticks = {own: yardstick for own in found if (yardstick := yardstick_of(frame, own))}
    if len(yardsticks) > 1 and (outcomes := _explained(frame, yardsticks[found[0]])):
        outcome = np.where(np.all([np.isfinite(own.values) for own in found], axis=0), outcomes[0][0].values, np.nan)
        scatters = {own: yardstick.scatter(outcome) for own, yardstick in yardsticks.items()}
        found.sort(key=scatters.__getitem__)
        sure = log_odds(scatters[found[0]], scatters[found[1]], yardsticks[found[0]].count(outcome)) > CLEAR
    if not (found := found or rivals):
        return None
    answers = tuple(reading_as(**{own.resembles if own in rivals else "iol_power": own}) for own in found)
    return ColumnByValues(
        name="iol_power",
        columns=headers_of(found[:1] if sure else found),
        median=found[0].median(),
        proposal=answers[0] if sure else None,
        choices=answers[sure:],
    )


def outcome_question(frame: EyeFrame) -> Question | None:
    shaped, yardstick = refractions(frame), yardstick_of(frame)
    explained = _explained(frame, yardstick) if yardstick else []
    if not yardstick or not explained:
        hinted = [own for own in shaped if essential_of(own.name or own.resembles) == "seq"]
        possible = [
            own for own in hinted or shaped if "cylinder" not in (own.name, own.resembles) and (hinted or _varies(own))
        ]
        choices = tuple(reading_as(seq=own) for own in possible)
        return (
            OutcomeByOptics(readings=[], scatters=[], rejected=headers_of(possible), choices=choices)
            if possible
            else None
        )
    readings = [reading for rivals in explained for reading in rivals]
    parts = [_parts_of(reading, shaped) for reading in readings]
    answers = tuple(
        own.answer(reading.column) if own else reading.answer() for reading, own in zip(readings, parts, strict=True)
    )
    alone = len(readings) == 1 and not parts[0] and _could_be_a_sphere(readings[0])
    unusual = any(own.says(f"{EARLY_VISIT}|{AUTOMATIC}") for own in readings[0].columns)
    sure = len(readings) == 1 and not alone and not unusual
    used = {own for reading in (*readings, *parts) if reading for own in reading.columns}
    return OutcomeByOptics(
        readings=[[" or ".join(own.headers) for own in reading.columns] for reading in readings],
        scatters=[round(yardstick.scatter(reading.values), 2) for reading in readings],
        rejected=headers_of([own for own in shaped if own.headers not in [one.headers for one in used]]),
        sphere_alone=alone,
        unusual=unusual,
        proposal=answers[0] if sure else None,
        choices=() if sure else answers,
    )


def is_unexplained(frame: EyeFrame) -> bool:
    """Whether the column that is read as the outcome scatters as none would."""
    column, yardstick = frame.named("seq", "sphere"), yardstick_of(frame)
    return bool(column and yardstick and MOST_WITHOUT_TRENDS < yardstick.scatter(column.values, trends=False) < np.inf)


def refractions(frame: EyeFrame) -> list[Candidate]:
    def is_refraction(own: Candidate) -> bool:
        small = np.nanmedian(np.abs(own.values)) < 8 and np.mean(np.abs(own.values) > LARGEST_REFRACTION) < 0.03
        hinted = essential_of(own.name or own.resembles) == "seq"
        return bool(small) and (
            hinted or (is_usual(own.values, "seq") and not in_steps(own.values, 1) and _is_signed_or_stepped(own))
        )

    found = []
    for column in frame.free(*OUTCOME):
        scaled = column.in_hundredths()
        if is_refraction(column):
            found.append(column)
        elif scaled and is_refraction(scaled) and in_steps(scaled.values, 0.125):
            found.append(scaled)
    return found


def follows_the_optics(values: Floats, yardstick: Yardstick) -> float:
    """The log odds that the column moves with the predicted refraction, against that it does not."""
    return log_odds(yardstick.scatter(values), yardstick.scatter(values + yardstick.predicted), yardstick.count(values))


def is_target(values: Floats) -> bool:
    """Surgeons aim at a few values, and hardly ever at hyperopia."""
    known = values[np.isfinite(values)]
    commonest = np.sort(np.unique(known, return_counts=True)[1])[-2:].sum() / len(known)
    return bool(commonest >= 0.85 or (commonest >= 0.6 and np.mean(known > 0) < 0.02))


def _explained(frame: EyeFrame, yardstick: Yardstick) -> list[list[Refraction]]:
    """For each column that could be a measured outcome, its best reading and any that is nearly as likely."""
    shaped = refractions(frame)
    measured = [own for own in shaped if _varies(own) and not is_target(own.values)]
    rounded = [
        own for own in measured if in_steps(own.values, 0.125) and yardstick.scatter(own.values) >= LEAST_SCATTER
    ]
    found = [rivals for own in rounded if _is_outcome((rivals := _readings(own, shaped, yardstick))[0], yardstick)]
    if not found and frame.shaped_like("acd", "acd", "aqd"):
        unrounded = [Refraction(own) for own in measured if yardstick.scatter(own.values) >= LEAST_IF_UNROUNDED]
        found = [[own] for own in unrounded if not in_steps(own.values, 0.125) and _is_outcome(own, yardstick)]
    # Quarters of one sign are a cylinder, unless nothing else fits.
    found = [
        own for own in found if _has_both_signs(own[0].column) or not in_steps(own[0].column.values, 0.25)
    ] or found
    # A SEQ stands for its own sphere and cylinder.
    parts = {
        own.column: rivals[0].column for rivals in found if (own := _parts_of(Refraction(rivals[0].column), shaped))
    }
    found = [
        [Refraction(rivals[0].column)] if rivals[0].column in parts.values() else rivals
        for rivals in found
        if rivals[0].column not in parts
    ]
    # Where the file lacks the biometry behind a rounded prediction, only its narrow range gives it away.
    return [
        rivals for rivals in found if rivals[0].column in parts.values() or not _is_narrow(rivals[0], yardstick)
    ] or found


def _readings(column: Candidate, shaped: Sequence[Candidate], yardstick: Yardstick) -> list[Refraction]:
    readings = [Refraction(column)]
    if in_steps(column.values, 0.25) and not column.has_cylinder:
        # Half of a target would make any column follow the optics.
        unrelated = [own for own in shaped if follows_the_optics(own.values, yardstick) < 2 * CLEAR]
        readings += _with_cylinders(column, unrelated)
    scatters = [yardstick.scatter(reading.values) for reading in readings]
    eyes, best = yardstick.count(column.values), min(scatters)
    return [readings[at] for at in np.argsort(scatters).tolist() if log_odds(best, scatters[at], eyes) < CLEAR]


def _with_cylinders(sphere: Candidate, shaped: Sequence[Candidate]) -> list[Refraction]:
    """A cylinder has one sign throughout, unless its header says that it is one."""
    return [
        Refraction(sphere, own, sign)
        for own, sign in product(shaped, (1, -1))
        for negative, positive in [(np.mean(own.values < 0), np.mean(own.values > 0))]
        if own is not sphere
        and in_steps(own.values, 0.25)
        and (min(negative, positive) < 0.02 or "cylinder" in (own.name, own.resembles))
        and (negative or positive)
        and (sign > 0 or not negative)
    ]


def _parts_of(reading: Refraction, shaped: Sequence[Candidate]) -> Refraction | None:
    """The sphere and the cylinder whose spherical equivalent this column is."""
    seq = reading.column
    others = [own for own in shaped if own.headers != seq.headers and in_steps(own.values, 0.25)]
    for parts in (parts for sphere in others for parts in _with_cylinders(sphere, others) if not reading.cylinder):
        gap = np.abs(parts.values - seq.values)
        given = np.isfinite(gap)
        close = given.any() and np.mean(gap[given] < SEQ_ROUNDING) > 0.9
        if close and gap[given].mean() < np.abs(parts.column.values - seq.values)[given].mean() / 2:
            return parts
    return None


def _is_outcome(reading: Refraction, yardstick: Yardstick) -> bool:
    """Where all eyes aim alike the optics have little to explain, and a column with both signs need not follow them."""
    values = reading.values
    if not LEAST_SCATTER <= yardstick.scatter(values) <= MOST_SCATTER:
        return False
    aims_vary = yardstick.scatter(np.zeros(len(values))) > VARIED_AIMS
    least = 2 * CLEAR if not _has_both_signs(reading.column) else -CLEAR if aims_vary else -np.inf
    return (
        yardstick.scatter(values, trends=False) <= MOST_WITHOUT_TRENDS and follows_the_optics(values, yardstick) > least
    )


def _has_both_signs(column: Candidate) -> bool:
    """Unlike a cylinder."""
    values = column.values
    return bool(min(np.sum(values > 0), np.sum(values < 0)) > 0.01 * np.isfinite(values).sum())


def _could_be_a_sphere(reading: Refraction) -> bool:
    column = reading.column
    said_to_be_whole = column.has_cylinder or "seq" in (column.name, column.resembles)
    return not reading.cylinder and not said_to_be_whole and in_steps(column.values, 0.25)


def _is_narrow(reading: Refraction, yardstick: Yardstick) -> bool:
    ordered = np.sort(reading.values[np.isfinite(reading.values)])
    half = len(ordered) // 2
    narrow = np.min(ordered[half:] - ordered[: len(ordered) - half]) <= 0.25
    return bool(narrow) and _could_be_a_sphere(reading) and yardstick.scatter(reading.values) < 1.4 * LEAST_SCATTER


def _varies(column: Candidate) -> bool:
    known = column.values[np.isfinite(column.values)]
    return len(np.unique(known)) >= min(5, len(known) // 3)


def _is_signed_or_stepped(column: Candidate) -> bool:
    """Unlike a depth or a thickness."""
    return bool((column.values < 0).any()) or in_steps(column.values, 0.125)
