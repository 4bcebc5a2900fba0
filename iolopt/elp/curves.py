"""The smooth part of a learner: lines, curves and surfaces, each shrunk as far as the evidence for it is weak."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations
from typing import Literal

import numpy as np

from iolopt.arrays import Floats, Ints, factorise
from iolopt.elp.inputs import INPUTS, Values

BENDS = [-2.0, -1.3, -0.65, 0.0, 0.65, 1.3, 2.0, 3.0, 4.0]
BUMPS = [-1.5, 0.0, 1.5]
BENDING = ("al", "r", "acd", "lt")
EYES_FOR_SURFACES = 200

FELLOW_CORRELATION = 0.5
FIRST_PRIOR_SD = 0.05  # mm for each weight
INTERCEPT_PRIOR_SD = 10.0
LEAST_NOISE = 0.01
KINSHIP = 2.0  # degrees of freedom that pull a term's prior towards those of its kind
ROUNDS = 3
STEPS_PER_ROUND = 4
WILD = 2.5  # robust SDs


@dataclass(frozen=True)
class Term:
    """A weighted sum of shapes in one or two inputs, which are in SDs from their training means."""

    shape: Literal["line", "curve", "surface"]
    inputs: list[str]
    knots: list[float] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    @property
    def size(self) -> int:
        return 1 if self.shape == "line" else len(self.knots) ** len(self.inputs)

    def basis(self, scores: Values) -> Floats:
        """One row for each weight. A line in two inputs is their product, and a curve bends away from the mean."""
        knots = np.array(self.knots)[:, None]
        if self.shape == "surface":
            first, second = (np.exp(-((scores[name] - knots) ** 2) / 2) for name in self.inputs)
            return (first[:, None] * second).reshape(self.size, first.shape[1])
        score = reduce(np.multiply, (scores[name] for name in self.inputs))
        if self.shape == "line":
            return score[None]
        return np.maximum(0, np.where(knots < 0, -1, 1) * (score - knots))

    def predict(self, scores: Values) -> Floats:
        # Not a matrix product, whose last digits could depend on the number of threads.
        return np.einsum("w,we->e", self.weights, self.basis(scores))


def fit_curves(scores: Values, target: Floats, weight: Floats, patient: Ints) -> tuple[float, list[Term], Floats]:
    """The intercept, the terms, and the residuals with the wild ones reined in.

    Each term's weights have a normal prior, whose SD is learned from the marginal likelihood (MacKay, 1992).
    """
    terms = _candidates(list(scores), len(target))
    sizes = [1, *(term.size for term in terms)]
    owner = np.repeat(np.arange(len(sizes)), sizes)
    kind = factorise(["intercept", *((term.shape, len(term.inputs)) for term in terms)])[0]
    # Two fellow eyes say less than two strangers' eyes.
    worth = 1 / (1 + FELLOW_CORRELATION * (np.bincount(patient)[patient] - 1))
    root = np.sqrt(weight * worth)
    design = np.tile(root, (len(owner), 1))
    for term, end in zip(terms, np.cumsum(sizes)[1:], strict=True):
        design[end - term.size : end] *= term.basis(scores)
    evidence = Evidence(design @ design.T, float(worth.sum()), owner, kind)

    prior = np.append(INTERCEPT_PRIOR_SD, np.full(len(terms), FIRST_PRIOR_SD))
    observed = tamed = target * root
    for _ in range(ROUNDS):
        weights, prior = evidence.weigh(design @ tamed, float(tamed @ tamed), prior)
        fitted = weights @ design
        robust_sd = 1.4826 * np.median(np.abs(observed - fitted) / np.sqrt(worth))
        limit = WILD * max(robust_sd, LEAST_NOISE) * np.sqrt(worth)
        tamed = fitted + np.clip(observed - fitted, -limit, limit)
    fitted_terms = [replace(term, weights=weights[owner == i].tolist()) for i, term in enumerate(terms, 1)]
    return float(weights[0]), fitted_terms, (tamed - fitted) / root


def _candidates(names: Sequence[str], eyes: int) -> list[Term]:
    bending = [name for name in names if name in BENDING]
    terms = [Term("line", [name]) for name in names] + [Term("curve", [name], BENDS) for name in bending]
    if "leverage" in names:
        terms += [Term("line", [name, "leverage"]) for name in names if name in INPUTS]
    if eyes >= EYES_FOR_SURFACES:
        terms += [Term("surface", list(pair), BUMPS) for pair in combinations(bending, 2)]
    return terms


@dataclass(frozen=True, eq=False)
class Evidence:
    gram: Floats
    eyes: float
    owner: Ints  # each weight's term
    kind: Ints  # equal for terms of one shape

    def weigh(self, moments: Floats, squares: float, prior: Floats) -> tuple[Floats, Floats]:
        """The most probable weights, and a better prior SD for each term."""
        gram, owner, kind = self.gram, self.owner, self.kind
        noise = max((squares - moments[0] ** 2 / gram[0, 0]) / self.eyes, LEAST_NOISE**2)
        for _ in range(STEPS_PER_ROUND):
            sd = prior[owner]
            covariance = np.linalg.inv(gram * np.outer(sd, sd / noise) + np.eye(len(sd)))
            weights = sd * (covariance @ (sd * moments)) / noise

            freedom, size = np.bincount(owner, 1 - covariance.diagonal()), np.bincount(owner, weights**2)
            typical = np.bincount(kind, size) / (np.bincount(kind, freedom) + 1e-9)
            prior = np.sqrt((size + KINSHIP * typical[kind]) / (freedom + KINSHIP))
            prior[0] = INTERCEPT_PRIOR_SD
            left = squares - weights @ (2 * moments - gram @ weights)
            noise = max(left / max(self.eyes - freedom.sum(), 1), LEAST_NOISE**2)
        return weights, prior
