"""Boosted trees for what the curves leave. scikit-learn grows them, and they are kept as plain lists."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.stats.patients import folds_by_patient

FEWEST_EYES = 1000  # with fewer, they added nothing to the curves in simulations
DEPTH = 5
LEARNING_RATE = 0.1
MOST_TREES = 300
PATIENCE = 10
LEAF_EYES = 20
EYES_PER_TREE = 3000
VALIDATION_FOLDS = 3
LEAST_GAIN = 1.5  # standard errors
RAMP = 0.2  # SDs, so that a hair's difference in a measurement never moves a lens


@dataclass(frozen=True)
class Tree:
    """Full and balanced. From node i, an eye goes to 2i + 2 if its score is above the threshold, else to 2i + 1."""

    inputs: list[int]  # by their order in the learner
    thresholds: list[float]
    leaves: list[float]
    ramp: float = 0.0  # within this many SDs of a threshold, an eye goes partly both ways

    def predict(self, scores: Floats) -> Floats:
        """`scores` has the shape (eyes, inputs)."""
        inputs, thresholds, leaves = np.array(self.inputs), np.array(self.thresholds), np.array(self.leaves)
        eye, node, share = np.arange(len(scores)), np.zeros(len(scores), dtype=np.intp), np.ones(len(scores))
        for _ in range(len(inputs).bit_length()):
            above = scores[eye, inputs[node]] - thresholds[node]
            right = np.clip(0.5 + above / (2 * self.ramp), 0, 1) if self.ramp else (above > 0).astype(float)
            shares = np.array([share * (1 - right), share * right])
            side, path = np.nonzero(shares)
            eye, node, share = eye[path], 2 * node[path] + 1 + side, shares[side, path]
        return np.bincount(eye, share * leaves[node - len(inputs)], len(scores)).astype(float)


def grow_trees(scores: Floats, residual: Floats, weight: Floats, patient: Ints, seed: int) -> list[Tree]:
    """As many trees as help patients that were set aside, which is often none."""
    if len(residual) < FEWEST_EYES:
        return []
    count = _useful_count(scores, residual, weight, patient, seed)
    if not count:
        return []
    booster = _booster(count, len(residual), seed).fit(scores, residual, weight)
    return [replace(plain_tree(tree.tree_, LEARNING_RATE), ramp=RAMP) for tree in booster.estimators_[:, 0]]


def plain_tree(grown: Any, factor: float) -> Tree:
    """A leaf above the last level becomes a split whose two sides agree."""
    inputs, thresholds, level = [], [], np.zeros(1, dtype=np.intp)
    for _ in range(max(grown.max_depth, 1)):
        splits = grown.children_left[level] >= 0
        inputs += np.where(splits, grown.feature[level], 0).tolist()
        thresholds += np.where(splits, grown.threshold[level], 0).tolist()
        level = np.where(splits, [grown.children_left[level], grown.children_right[level]], level).T.ravel()
    return Tree(inputs, thresholds, (factor * grown.value[level, 0, 0]).tolist())


def _useful_count(scores: Floats, residual: Floats, weight: Floats, patient: Ints, seed: int) -> int:
    aside = folds_by_patient(patient, VALIDATION_FOLDS, np.random.default_rng(seed)) == 0
    if min(aside.sum(), (~aside).sum()) < 2 * LEAF_EYES:
        return 0
    own_scores, own_weight, left = scores[aside].astype(np.float32), weight[aside], residual[aside]
    before = own_weight * left**2
    gains, errors = [0.0], [0.0]

    def no_longer_helps(index: int, booster: Any, _: Any) -> bool:
        left[:] -= LEARNING_RATE * booster.estimators_[index, 0].predict(own_scores, check_input=False)
        gain = before - own_weight * left**2
        gains.append(gain.mean())
        errors.append(gain.std() / np.sqrt(len(gain)))
        return bool(len(gains) - np.argmax(gains) > PATIENCE)

    booster = _booster(MOST_TREES, len(residual) - len(left), seed)
    booster.fit(scores[~aside], residual[~aside], weight[~aside], monitor=no_longer_helps)
    best = int(np.argmax(gains))
    return best if gains[best] > LEAST_GAIN * errors[best] else 0


def _booster(trees: int, eyes: int, seed: int) -> Any:
    from sklearn.ensemble import GradientBoostingRegressor

    return GradientBoostingRegressor(
        n_estimators=trees,
        learning_rate=LEARNING_RATE,
        max_depth=DEPTH,
        min_samples_leaf=LEAF_EYES,
        # Weak lenses have wild positions and almost no weight, and must not get a leaf to themselves.
        min_weight_fraction_leaf=0.005,
        subsample=min(0.5, EYES_PER_TREE / eyes),
        max_features=0.6,
        init="zero",
        random_state=seed % 2**32,
    )
