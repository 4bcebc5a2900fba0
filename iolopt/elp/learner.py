"""A length in mm as a function of the biometry: curves first, then trees on what they leave."""

from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.elp.curves import Term, fit_curves
from iolopt.elp.inputs import Scale, Values, scales_of
from iolopt.elp.trees import Tree, grow_trees


@dataclass(frozen=True)
class Learner:
    inputs: list[str]
    scales: list[Scale]
    intercept: float
    terms: list[Term]
    trees: list[Tree]

    def predict(self, values: Values) -> Floats:
        scores = _scores(dict(zip(self.inputs, self.scales, strict=True)), values)
        total = np.full(len(values["al"]), self.intercept)
        for term in self.terms:
            total += term.predict(scores)
        if self.trees:
            table = _table(scores)
            for tree in self.trees:
                total += tree.predict(table)
        return total


def learn(values: Values, target: Floats, weight: Floats, patient: Ints, seed: int) -> Learner:
    """Each `weight` is positive, and in inverse proportion to the variance of its target."""
    scales = scales_of(values)
    scores = _scores(scales, values)
    patient = np.unique(patient, return_inverse=True)[1]
    intercept, terms, residual = fit_curves(scores, target, weight, patient)
    trees = grow_trees(_table(scores), residual, weight, patient, seed) if scores else []
    return Learner(list(scales), list(scales.values()), intercept, terms, trees)


def _scores(scales: dict[str, Scale], values: Values) -> dict[str, Floats]:
    return {name: scale.scores(values[name], values) for name, scale in scales.items()}


def _table(scores: Values) -> Floats:
    """Rounded to single precision, in which the trees' thresholds were chosen."""
    return np.column_stack(list(scores.values())).astype(np.float32).astype(float)
