"""Many least-squares refits at the cost of one matrix product.

Near the full fit, each eye's error is a quadratic in the step: a fixed vector of terms times the step's
monomials. A resample's sum of squares is then a small quadratic form in the monomials, and its matrix is
the resample's counts times the terms' products.

Whatever has a value for each resample and eye is in single precision. That doubles the speed, and costs a
millionth of a constant's scatter.
"""

from functools import cached_property
from typing import Any

import numpy as np

from iolopt.arrays import Bools, Floats, Ints
from iolopt.fitting.newton import unbounded_step
from iolopt.fitting.problem import Problem

DIFFERENCE_STEP = 0.01  # dioptres
ITERATIONS = 3
# While the second-order term stays under this share of the first, the third can be ignored.
MOST_BENDING = 0.01
# The share of its step that the last iteration may still add.
MOST_REMAINDER = 1e-3


class Expansion:
    def __init__(self, problem: Problem, centre: Floats) -> None:
        self.problem, self.centre = problem, centre
        self.size = len(centre)
        self.to_constants = np.linalg.inv(problem.whitening)
        self.first, self.second = np.triu_indices(self.size)

        def slopes(constants: Floats) -> Floats:
            return self.to_constants @ problem.model.jacobian(constants)

        steps = DIFFERENCE_STEP * self.to_constants
        bends = (slopes(centre + steps) - slopes(centre - steps)) / (2 * DIFFERENCE_STEP)
        halves = np.where(self.first == self.second, 0.5, 1)[:, None]
        self.terms = np.vstack([problem.errors(centre), -slopes(centre), -halves * bends[self.first, self.second]])
        self.gram, self.sums = self.terms @ self.terms.T, self.terms.sum(axis=1)
        self.single: Any = self.terms.astype(np.float32)

    def refit(self, counts: Floats | None, observed: Floats | None) -> tuple[Floats, Bools]:
        """The constants for each row, and whether they are as good as an exact refit's."""
        grams, sums = self._reweighted(counts) if observed is None else self._with_outcomes(observed)
        steps, eyes = np.zeros((len(grams), self.size)), self.terms.shape[1]
        for _ in range(ITERATIONS):
            monomials, slopes = self._monomials(steps), self._monomial_slopes(steps)
            weighted = slopes @ grams
            hessian, pull = weighted @ slopes.mT, -np.vecdot(weighted, monomials[:, None])
            mean = (-np.vecdot(slopes, sums[:, None]) / eyes, np.vecdot(sums, monomials) / eyes)
            change = unbounded_step(hessian / eyes, pull / eyes, mean if self.problem.objective.centre else None)
            steps += change

        length = np.linalg.norm(steps, axis=1)
        products = steps[:, self.first] * steps[:, self.second]
        bending = np.vecdot(products @ self.gram[self.size + 1 :, self.size + 1 :], products) / eyes
        constants = self.centre + steps @ self.to_constants
        sound = (bending <= (MOST_BENDING * length) ** 2) & (np.linalg.norm(change, axis=1) <= MOST_REMAINDER * length)
        return constants, sound & ~self.problem.on_bound(constants).any(axis=1)

    def errors(self, constants: Floats) -> Floats:
        """Of the original eyes, for constants that `refit` called sound."""
        monomials: Any = self._monomials((constants - self.centre) @ self.problem.whitening).astype(np.float32)
        return monomials @ self.single

    def _monomials(self, steps: Floats) -> Floats:
        """1, each step and each product of two."""
        return np.concatenate([np.ones((len(steps), 1)), steps, steps[:, self.first] * steps[:, self.second]], axis=1)

    def _monomial_slopes(self, steps: Floats) -> Floats:
        fixed, changes = self._slope_terms
        return (fixed + steps @ changes).reshape(len(steps), self.size, -1)

    @cached_property
    def _slope_terms(self) -> tuple[Floats, Floats]:
        """The monomials' derivatives are linear in the step: their value at zero, and their change with each step."""
        identity, padding = np.eye(self.size), np.zeros((self.size, self.size, self.size + 1))
        fixed = np.eye(self.size, len(self.terms), 1)
        halves = identity[:, None, self.first] * identity[:, self.second]
        return fixed.ravel(), np.concatenate([padding, halves + halves.swapaxes(0, 1)], axis=2).reshape(self.size, -1)

    @cached_property
    def _products(self) -> tuple[Floats, Ints]:
        """Each distinct product of two terms, then each term; and the products' places in the matrix."""
        rows, columns = np.triu_indices(len(self.terms))
        places = np.empty(self.gram.shape, dtype=np.intp)
        places[rows, columns] = places[columns, rows] = np.arange(len(rows))
        return np.vstack([*(term * self.single[row:] for row, term in enumerate(self.single)), self.single]), places

    def _reweighted(self, counts: Floats | None) -> tuple[Floats, Floats]:
        assert counts is not None
        products, places = self._products
        totals = (counts.astype(np.float32, copy=False) @ products.T).astype(float)
        return totals.take(places, axis=1), totals[:, -len(self.terms) :]

    def _with_outcomes(self, observed: Floats) -> tuple[Floats, Floats]:
        errors = np.subtract(observed, (self.problem.observed - self.terms[0]).astype(np.float32), dtype=np.float32)
        grams, sums = np.tile(self.gram, (len(errors), 1, 1)), np.tile(self.sums, (len(errors), 1))
        grams[:, 0, :] = grams[:, :, 0] = errors @ self.single.T
        sums[:, 0] = np.einsum("ij->i", errors)
        return grams, sums
