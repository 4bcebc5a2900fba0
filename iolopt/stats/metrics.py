"""Summaries of prediction errors, which are achieved minus predicted refraction in dioptres."""

from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Floats

LIMITS = (0.25, 0.5, 0.75, 1.0, 2.0)
FEWEST_TO_SELECT = 500


@dataclass(frozen=True)
class Metrics:
    mean: float
    sd: float | None
    median: float
    mae: float
    medae: float
    rms: float
    max: float
    within: dict[str, float]  # share of eyes, by limit in dioptres


def summarise(errors: Floats) -> Metrics:
    return Metrics(
        mean=float(mean(errors)),
        sd=float(sd(errors)) if len(errors) > 1 else None,
        median=float(median(errors)),
        mae=float(mae(errors)),
        medae=float(medae(errors)),
        rms=float(rms(errors)),
        max=float(np.abs(errors).max()),
        within={f"{limit:g}": float(within(errors, limit).mean()) for limit in LIMITS},
    )


# Each of these reduces the last axis, so a batch of error vectors takes one call.


def mean(errors: Floats) -> Floats:
    return np.einsum("...i->...", errors) / errors.shape[-1]  # several times as fast as `errors.mean` on a batch


def sd(errors: Floats) -> Floats:
    return errors.std(axis=-1, ddof=1)


def median(errors: Floats) -> Floats:
    return quantiles(errors, 0.5)[0]


def mae(errors: Floats) -> Floats:
    return mean(np.abs(errors))


def medae(errors: Floats) -> Floats:
    return median(np.abs(errors))


def rms(errors: Floats) -> Floats:
    return np.sqrt(np.vecdot(errors, errors) / errors.shape[-1])


def interval(errors: Floats) -> Floats:
    """The width of the central 90 %."""
    low, high = quantiles(errors, 0.05, 0.95)
    return high - low


def within(errors: Floats, limit: float) -> Floats:
    """1 for each error within the limit, else 0. The slack keeps an error of exactly the limit inside."""
    return (np.abs(errors) <= limit + 1e-9).astype(float)


def quantiles(values: Floats, *shares: float) -> list[Floats]:
    """Interpolated as `np.quantile` does, which takes several times as long as a vectorised sort or selection."""
    last = values.shape[-1] - 1
    places = [(int(share * last), share * last % 1) for share in shares]
    if last < FEWEST_TO_SELECT or len(shares) > 2 or max(shares) == 1:
        ordered = np.sort(values, axis=-1)
        return [(1 - part) * ordered[..., i] + part * ordered[..., min(i + 1, last)] for i, part in places]
    parted, found = values.copy(), []
    for i, part in places:
        parted.partition(i)
        found.append((1 - part) * parted[..., i] + part * np.fmin.reduce(parted[..., i + 1 :], axis=-1))
    return found
