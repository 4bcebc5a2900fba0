"""A linear fit whose weights are shrunk as far as the evidence for them is weak (MacKay, 1992).

The weights come in terms. Each term has a normal prior, whose SD is learned from the marginal likelihood.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Bools, Floats, Ints

FELLOW_CORRELATION = 0.5
LEAST_NOISE = 0.01
KINSHIP = 2.0  # degrees of freedom that pull a term's prior towards what is typical for it
ROUNDS = 3
STEPS_PER_ROUND = 4
WILD = 2.5  # robust SDs


@dataclass(frozen=True, eq=False)
class Priors:
    """`owner` is each weight's term, and the others have one element for each term."""

    owner: Ints
    first: Floats  # the SD to start from
    fixed: Bools  # whether it keeps that SD
    kind: Ints | None = None  # terms of one kind are typical of each other; without kinds, `first` is typical

    def updated(self, freedoms: Floats, weights: Floats) -> Floats:
        freedom, size = np.bincount(self.owner, freedoms), np.bincount(self.owner, weights**2)
        typical = self.first**2
        if self.kind is not None:
            typical = (np.bincount(self.kind, size) / (np.bincount(self.kind, freedom) + 1e-9))[self.kind]
        return np.where(self.fixed, self.first, np.sqrt((size + KINSHIP * typical) / (freedom + KINSHIP)))


class Posterior(NamedTuple):
    weights: Floats
    covariance: Floats
    residual: Floats  # with the wild ones reined in
    precision: Floats  # of each target, allowing for fellow eyes
    freedom: float  # that the weights have used up


def weigh(
    design: Floats, target: Floats, weight: Floats, patient: Ints, priors: Priors, rounds: int = ROUNDS
) -> Posterior:
    """`design` has a row for each weight, and is scaled in place. Its first row is an intercept or stands for one."""
    # Two fellow eyes say less than two strangers' eyes.
    worth = 1 / (1 + FELLOW_CORRELATION * (np.bincount(patient)[patient] - 1))
    root = np.sqrt(weight * worth)
    design *= root
    gram, eyes, prior = design @ design.T, float(worth.sum()), priors.first
    observed = tamed = target * root
    for _ in range(rounds):
        moments, squares = design @ tamed, float(tamed @ tamed)
        noise = max((squares - moments[0] ** 2 / gram[0, 0]) / eyes, LEAST_NOISE**2)
        for _ in range(STEPS_PER_ROUND):
            sd, used = prior[priors.owner], noise
            shrinkage = np.linalg.inv(gram * np.outer(sd, sd / noise) + np.eye(len(sd)))
            weights = sd * (shrinkage @ (sd * moments)) / noise
            freedom = 1 - shrinkage.diagonal()
            prior = priors.updated(freedom, weights)
            left = squares - weights @ (2 * moments - gram @ weights)
            noise = max(left / max(eyes - freedom.sum(), 1), LEAST_NOISE**2)
        fitted = weights @ design
        robust_sd = 1.4826 * np.median(np.abs(observed - fitted) / np.sqrt(worth))
        limit = WILD * max(robust_sd, LEAST_NOISE) * np.sqrt(worth)
        tamed = fitted + np.clip(observed - fitted, -limit, limit)
    return Posterior(
        weights, shrinkage * np.outer(sd, sd), (tamed - fitted) / root, root**2 / used, float(freedom.sum())
    )
