"""Surgeons and biometers whose eyes end otherwise than the rest."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.calibration.changes import day_numbers, day_of
from iolopt.calibration.episodes import Episode
from iolopt.calibration.fit import FEWEST_EYES
from iolopt.calibration.pools import Pool, spread_sample
from iolopt.elp.clinic import ClinicModel
from iolopt.eyes import Eyes
from iolopt.findings.calibration import BiometerDiffers, SurgeonDiffers
from iolopt.stats.patients import Estimate

LEVEL = 0.01  # shared among the surgeons or the biometers
# Someone has come or gone if this many of the pool's eyes, and this many days, lie before the first or after the last.
ABSENT_SHARE, ABSENT_DAYS = 0.1, 56
MOST_COMPARED = 300


def likely_cause(eyes: Eyes, members: Bools, since: int) -> tuple[str, str] | None:
    """A biometer or surgeon that has most of the eyes since that day, and next to none of those before."""
    days = day_numbers(eyes)
    for column in (column for column in ("biometer", "surgeon") if column in eyes.labels):
        before, after = (eyes.labels[column][members & period] for period in (days < since, days >= since))
        name, count = Counter(after.tolist()).most_common(1)[0]
        if name and count > len(after) / 2 and np.mean(before == name) < 0.1:
            return column, name
    return None


def differing_surgeons(pool: Pool, model: ClinicModel, threshold: float) -> list[Episode]:
    """The eyes of one who has come or gone are left out, so that the others' constants stay the others'."""
    weights, covariance = model.weights_of("surgeon")
    shares, days = model.of.surgeons.mean(axis=1, dtype=float), day_numbers(pool.eyes)
    others, lens = np.ones(len(pool.surgeons), dtype=bool), pool.circumstances([]).lens
    absent = [_absences(pool.eyes.labels["surgeon"] == name, days) for name in pool.surgeons]
    episodes: list[Episode] = []
    while others.any():
        # Each against the mix of all who have not been named, and of those who have no term.
        rest = 1 - shares[~others].sum() - shares
        contrasts = np.eye(len(shares)) - (1 - np.eye(len(shares))) * shares * others / np.maximum(rest, 1e-9)[:, None]
        found = [_estimate(contrast, weights, covariance, model) for contrast in contrasts]
        clear = [
            index
            for index in np.flatnonzero(others).tolist()
            if (any(absent[index]) or rest[index] > shares[index])
            and rest[index] > 0.1
            and _matters(found[index], len(shares), threshold)
        ]
        if not clear:
            break
        index = max(clear, key=lambda index: (any(absent[index]), abs(found[index].value) / found[index].se))
        others[index], own = False, pool.eyes.labels["surgeon"] == pool.surgeons[index]
        (since, until), estimate = absent[index], found[index]
        finding = SurgeonDiffers(
            surgeon=pool.surgeons[index],
            dioptres=estimate.value,
            interval=estimate.interval(0.95),
            eyes=int(own.sum()),
            since=since,
            until=until,
        )
        # A lens that is mostly this surgeon's keeps those eyes, since its constants are for that surgeon.
        past = own & (np.bincount(lens, own) < np.bincount(lens) / 2)[lens] & bool(since or until)
        episodes.append(Episode(own, finding, [past.astype(float)], past) if past.any() else Episode(own, finding))
    return episodes


def differing_biometers(pool: Pool, model: ClinicModel, threshold: float) -> Iterator[Episode]:
    """Each against the oldest, for the same lens and the same readings."""
    if len(pool.biometers) < 2:
        return
    days, members = day_numbers(pool.eyes), [pool.members({"biometer": name or ""}) for name in pool.biometers]
    oldest = int(np.argmin([np.nan_to_num(days[own], nan=np.inf).min() for own in members]))
    chosen = spread_sample(model.eyes, np.arange(len(model.eyes)), MOST_COMPARED)
    eyes, of = model.eyes.take(chosen), model.of.take(chosen)

    def mean_rows(code: int) -> Floats:
        same = np.zeros(len(chosen), dtype=np.intp)
        return model.design(eyes, of._replace(biometer=same + code, pairing=same - 1))[1].mean(axis=1)

    for code, own in enumerate(members):
        if code != oldest and min(own.sum(), members[oldest].sum()) >= FEWEST_EYES:
            estimate = _estimate(mean_rows(code) - mean_rows(oldest), model.weights, model.covariance, model)
            if _matters(estimate, len(members) - 1, threshold):
                names = [pool.biometers[index] or "" for index in (code, oldest)]
                yield Episode(
                    own,
                    BiometerDiffers(
                        biometer=names[0], than=names[1], dioptres=estimate.value, since=_absences(own, days)[0]
                    ),
                )


def _estimate(contrast: Floats, weights: Floats, covariance: Floats, model: ClinicModel) -> Estimate:
    return Estimate(float(contrast @ weights), float(np.sqrt(contrast @ covariance @ contrast)), model.degrees)


def _matters(estimate: Estimate, tests: int, threshold: float) -> bool:
    return abs(estimate.value) >= threshold and estimate.p() < LEVEL / tests


def _absences(own: Bools, days: Floats) -> tuple[date | None, date | None]:
    """The first day if these eyes began late, and the last if they ended early."""
    dated = days[~np.isnan(days)]
    if not len(mine := days[own & ~np.isnan(days)]):
        return None, None
    came = np.mean(dated < mine.min()) >= ABSENT_SHARE and mine.min() - dated.min() > ABSENT_DAYS
    went = np.mean(dated > mine.max()) >= ABSENT_SHARE and dated.max() - mine.max() > ABSENT_DAYS
    first, last = (day_of(day) for day in (mine.min(), mine.max()))
    return first if came else None, last if went else None
