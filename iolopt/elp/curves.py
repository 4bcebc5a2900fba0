"""The smooth part of a learner: lines, curves and surfaces, each shrunk as far as the evidence for it is weak."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import combinations
from typing import Literal

import numpy as np

from iolopt.arrays import Floats, Ints, factorise
from iolopt.elp.evidence import Priors, weigh
from iolopt.elp.inputs import INPUTS, Values

BENDS = [-2.0, -1.3, -0.65, 0.0, 0.65, 1.3, 2.0, 3.0, 4.0]
BUMPS = [-1.5, 0.0, 1.5]
BENDING = ("al", "r", "acd", "lt")
EYES_FOR_SURFACES = 200

FIRST_PRIOR_SD = 0.05  # mm for each weight
INTERCEPT_PRIOR_SD = 10.0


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
    """The intercept, the terms, and the residuals with the wild ones reined in."""
    terms = _candidates(list(scores), len(target))
    sizes = [1, *(term.size for term in terms)]
    owner = np.repeat(np.arange(len(sizes)), sizes)
    kind = factorise(["intercept", *((term.shape, len(term.inputs)) for term in terms)])[0]
    design = np.ones((len(owner), len(target)))
    for term, end in zip(terms, np.cumsum(sizes)[1:], strict=True):
        design[end - term.size : end] = term.basis(scores)
    first = np.append(INTERCEPT_PRIOR_SD, np.full(len(terms), FIRST_PRIOR_SD))
    found = weigh(design, target, weight, patient, Priors(owner, first, kind == 0, kind))
    fitted_terms = [replace(term, weights=found.weights[owner == i].tolist()) for i, term in enumerate(terms, 1)]
    return float(found.weights[0]), fitted_terms, found.residual


def _candidates(names: Sequence[str], eyes: int) -> list[Term]:
    bending = [name for name in names if name in BENDING]
    terms = [Term("line", [name]) for name in names] + [Term("curve", [name], BENDS) for name in bending]
    if "leverage" in names:
        terms += [Term("line", [name, "leverage"]) for name in names if name in INPUTS]
    if eyes >= EYES_FOR_SURFACES:
        terms += [Term("surface", list(pair), BUMPS) for pair in combinations(bending, 2)]
    return terms
