"""Every formula is judged on the same eyes. This finds them, and accounts for the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from iolopt.arrays import Bools
from iolopt.cohort.groups import Group
from iolopt.eyes import Eyes
from iolopt.intake.ledger import FELLOW_EYE, Exclusion, Ledger
from iolopt.jobs.compare.entrants import Entrant, FittedFormula
from iolopt.settings import Settings
from iolopt.stats.patients import one_eye_per_patient

EyeKey = tuple[str, str | None, int, str | None]

UNPREDICTED = "no prediction from some formula"


@dataclass(frozen=True, eq=False)
class Contest:
    """The entrants that have eyes in a group, and the eyes that they share."""

    group: Group
    entrants: list[Entrant]
    lost_to: dict[str, int]
    unpredicted: Eyes
    undrawn: Eyes


def contest_in(group: Group, entrants: Sequence[Entrant], settings: Settings) -> Contest:
    present = [entrant for entrant in entrants if entrant.covers(group.eyes).any()]
    gaps = {entrant.name: np.count_nonzero(~entrant.covers(group.eyes)) for entrant in present}
    shared = covered_by_all(group.eyes, present or entrants)
    eyes = group.eyes.take(shared)
    drawn = np.ones(len(eyes), dtype=bool)
    if settings.compare.one_eye_per_patient:
        drawn = np.isin(np.arange(len(eyes)), one_eye_per_patient(eyes.patient, np.random.default_rng(settings.seed)))
    return Contest(
        Group(group.labels, eyes.take(drawn)),
        present,
        {name: int(count) for name, count in gaps.items() if count},
        group.eyes.take(~shared),
        eyes.take(~drawn),
    )


def covered_by_all(eyes: Eyes, entrants: Sequence[Entrant]) -> Bools:
    return np.all([entrant.covers(eyes) for entrant in entrants], axis=0)


def eye_keys(eyes: Eyes) -> list[EyeKey]:
    places = zip(eyes.source.tolist(), eyes.row.tolist(), eyes.side.tolist(), strict=True)
    return [(source.file, source.sheet, row, side) for source, row, side in places]


def account_for(contests: Sequence[Contest], entrants: Sequence[Entrant], ledger: Ledger) -> None:
    """Reading lists an eye for the formulas that it lacks a value for. Here it leaves all of them or stays."""
    left = Ledger()
    for contest in contests:
        _list_unpredicted(contest.unpredicted, contest.entrants or entrants, left)
    for contest in contests:
        undrawn = contest.undrawn.take(contest.undrawn.as_read())
        left.without(undrawn, np.ones(len(undrawn), dtype=bool), FELLOW_EYE, "The other eye was drawn")
    leaving = {_key(row): row for row in left.excluded}
    staying = {key for contest in contests for key in eye_keys(contest.group.eyes)} if ledger.excluded else set()
    fitted = [entrant.name for entrant in entrants if isinstance(entrant, FittedFormula)]
    earlier = []
    for row in ledger.excluded:
        if later := leaving.get(_key(row)):
            if later.cause == UNPREDICTED:
                leaving[_key(row)] = replace(later, reason=f"{later.reason} ({row.reason})")
        elif _key(row) not in staying:
            earlier.append(row)
        elif fitted:
            earlier.append(replace(row, formulas=row.formulas or fitted))
    ledger.excluded = [*earlier, *leaving.values()]


def _list_unpredicted(eyes: Eyes, entrants: Sequence[Entrant], ledger: Ledger) -> None:
    eyes = eyes.take(eyes.as_read())
    covered = np.array([entrant.covers(eyes) for entrant in entrants]).T.tolist()
    for position, own in enumerate(covered):
        lacking = [entrant for entrant, has in zip(entrants, own, strict=True) if not has]
        reason = f"No usable prediction from {', '.join(entrant.title for entrant in lacking)}"
        if isinstance(lacking[0], FittedFormula) and np.isnan(eyes.iol_power[position]):
            reason += " (IOL power is missing)"
        ledger.exclude(eyes, position, UNPREDICTED, reason)


def _key(row: Exclusion) -> EyeKey:
    return row.file, row.sheet, row.row, row.side
