"""Surgeons and biometers whose eyes end otherwise than the rest."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.calibration.changes import day_numbers
from iolopt.calibration.episodes import Episode
from iolopt.calibration.fit import FEWEST_EYES
from iolopt.calibration.pools import Pool, spread_sample
from iolopt.calibration.staff import service_of
from iolopt.elp.clinic import ClinicModel
from iolopt.eyes import Eyes
from iolopt.findings.calibration import BiometerDiffers, SurgeonDiffers
from iolopt.stats.patients import Estimate

LEVEL = 0.01  # shared among the surgeons or the biometers
MOSTLY = 2 / 3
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
    weights, covariance = model.weights_of("surgeon")
    names, shares = pool.staff.with_terms, model.of.surgeons.mean(axis=1, dtype=float)
    others, absent = np.ones(len(names), dtype=bool), [pool.staff.service[name] for name in names]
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
        index = max(clear, key=lambda index: (*map(bool, absent[index]), abs(found[index].value) / found[index].se))
        others[index], name, estimate = False, names[index], found[index]
        episodes.append(_allowing_for(name, estimate, pool))
    return episodes


def _allowing_for(name: str, estimate: Estimate, pool: Pool) -> Episode:
    """One who has come or gone does not move the others' constants. A lens that is now a newcomer's is for them."""
    staff, lenses = pool.staff, pool.circumstances([]).lens
    own, (since, until) = staff.eyes_of[name], staff.service[name]
    apart, before = np.zeros((2, len(lenses)), dtype=bool)
    for lens in lenses == np.unique(lenses[own])[:, None]:
        if since and not until and staff.came_with(name)[staff.today(lens)].mean() >= MOSTLY:
            before |= lens & ~(staff.days >= np.nanmin(staff.days[own]))
        elif (since or until) and np.count_nonzero(lens & ~own) >= FEWEST_EYES:
            apart |= lens & own
    finding = SurgeonDiffers(
        surgeon=name,
        dioptres=estimate.value,
        interval=estimate.interval(0.95),
        eyes=int(own.sum()),
        since=since,
        until=until,
        set_apart=bool(apart[own].all()),
    )
    return Episode(own, finding, [apart.astype(float)] * bool(apart.any()), apart | before)


def differing_biometers(pool: Pool, model: ClinicModel, threshold: float) -> Iterator[Episode]:
    """Each against the oldest, for the same lens and the same readings."""
    if len(pool.biometers) < 2:
        return
    days, members = pool.days, [pool.members({"biometer": name or ""}) for name in pool.biometers]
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
                        biometer=names[0], than=names[1], dioptres=estimate.value, since=service_of(own, days).since
                    ),
                )


def _estimate(contrast: Floats, weights: Floats, covariance: Floats, model: ClinicModel) -> Estimate:
    return Estimate(float(contrast @ weights), float(np.sqrt(contrast @ covariance @ contrast)), model.degrees)


def _matters(estimate: Estimate, tests: int, threshold: float) -> bool:
    return abs(estimate.value) >= threshold and estimate.p() < LEVEL / tests
