"""Refits for any objective, one for each resample or fold."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Bools, Floats, blocks
from iolopt.fitting.expansion import Expansion
from iolopt.fitting.newton import gauss_newton, least_absolute
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem
from iolopt.fitting.search import QUICK, search
from iolopt.formulas.model import LensModel

MAE_PRECISION = 1e-4


def refit(
    problem: Problem,
    start: Floats,
    rng: np.random.Generator,
    counts: Floats | None = None,
    observed: Floats | None = None,
) -> tuple[Floats, Bools]:
    """The constants, and whether they converged, for each row of `counts` or of `observed`.

    `counts` says how often each eye is used, and `observed` replaces the refractions.
    """
    counts, observed = np.broadcast_arrays(
        np.ones((1, 1)) if counts is None else counts, problem.observed if observed is None else observed
    )
    constants, converged = np.empty((len(counts), len(start))), np.empty(len(counts), dtype=bool)
    with np.errstate(all="ignore"):
        for block in blocks(*counts.shape):
            constants[block], converged[block] = _refit_block(problem, start, rng, counts[block], observed[block])
    return constants, converged


class Refits(NamedTuple):
    constants: Floats
    converged: Bools
    errors: Callable[[Floats], Floats]  # the quickest sound way to the original eyes' errors with these constants


class Refitter:
    """For very many refits: the expansion about the full fit where that is sound, and exact ones elsewhere."""

    def __init__(self, problem: Problem, constants: Floats) -> None:
        self.problem, self.constants = problem, constants
        expandable = problem.objective.smooth and isinstance(problem.model, LensModel)
        self.expansion = Expansion(problem, constants) if expandable else None

    def refit(self, counts: Floats | None, observed: Floats | None, rng: np.random.Generator) -> Refits:
        """Give either `counts` or `observed`."""
        if self.expansion is None:
            return Refits(*refit(self.problem, self.constants, rng, counts, observed), self.problem.errors)
        with np.errstate(all="ignore"):
            constants, sound = self.expansion.refit(counts, observed)
        if sound.all():
            return Refits(constants, sound, self.expansion.errors)
        rest = ~sound
        counts, observed = (None if rows is None else rows[rest] for rows in (counts, observed))
        constants[rest], sound[rest] = refit(self.problem, self.constants, rng, counts, observed)
        return Refits(constants, sound, self.problem.errors)


def _refit_block(
    problem: Problem, start: Floats, rng: np.random.Generator, counts: Floats, observed: Floats
) -> tuple[Floats, Bools]:
    counts, observed = counts.astype(float), observed.astype(float)
    if problem.objective.smooth:
        fits = gauss_newton(problem, start, counts, observed, tolerance=1e-7)
        return fits.constants, fits.converged
    if problem.objective.name == "mae":
        fits = least_absolute(problem, start, counts, observed, MAE_PRECISION)
        return fits.constants, fits.converged
    # Each search starts from its own eyes' fit, so that a fold learns nothing from the eyes it leaves out.
    rough = gauss_newton(replace(problem, objective=OBJECTIVES["rms"]), start, counts, observed, tolerance=1e-4)
    solutions = []
    for around, own_counts, own_observed in zip(rough.constants, counts.astype(int), observed, strict=True):
        resample = replace(problem, observed=own_observed).take(np.repeat(np.arange(len(own_counts)), own_counts))
        solutions.append(search(resample, around, QUICK, rng))
    return np.array([run.constants for run in solutions]), np.array([run.converged for run in solutions])
