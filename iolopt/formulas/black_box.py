"""A user's own formula: any function from eyes and constants to refraction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from iolopt.arrays import Floats, Index
from iolopt.errors import InputError, suggestion
from iolopt.eyes import MEASURES, Eyes
from iolopt.formulas import FORMULAS
from iolopt.formulas.formula import Constant, Formula
from iolopt.names import name_key

Function = Callable[[Eyes, Mapping[str, float]], ArrayLike]

# Wide enough to see a slope through a calculator that rounds its answers.
DIFFERENCE_STEP = 1e-3


def black_box(
    name: str,
    function: Function,
    bounds: Mapping[str, tuple[float, float]],
    needs: Sequence[str] = ("al", "r"),
) -> "BlackBox":
    """A formula for `optimise` from `function(eyes, constants)`, which gives one refraction per eye.

    `bounds` names the constants and the range to search for each. Eyes without one of the measures in
    `needs` are left out.
    """
    if any(name_key(name) in (name_key(own.name), name_key(own.title)) for own in FORMULAS.values()):
        raise InputError(f"'{name}' is the name of a built-in formula. Give yours another.")
    if not bounds or not all(-np.inf < low < high < np.inf for low, high in bounds.values()):
        raise InputError(f"Give each constant of '{name}' finite bounds as (lowest, highest).")
    for measure in needs:
        if measure not in MEASURES:
            raise InputError(f"'{name}' needs an unknown measure '{measure}'. {suggestion(measure, MEASURES)}")
    constants = tuple(Constant(key, (low + high) / 2, low, high, 4) for key, (low, high) in bounds.items())
    return BlackBox(name=name, title=name, constants=constants, needs=tuple(needs), function=function)


@dataclass(frozen=True, kw_only=True)
class BlackBox(Formula):
    function: Function

    def model(self, eyes: Eyes) -> "BlackBoxModel":
        return BlackBoxModel(self, eyes)


@dataclass(frozen=True)
class BlackBoxModel:
    formula: BlackBox
    eyes: Eyes

    def predict(self, constants: Floats) -> Floats:
        return np.apply_along_axis(self._call, -1, constants)

    def jacobian(self, constants: Floats) -> Floats:
        lower, upper = self.formula.bounds({})
        steps = np.diag(DIFFERENCE_STEP * (upper - lower))
        above = np.minimum(constants[..., None, :] + steps, np.maximum(upper, constants[..., None, :]))
        below = np.maximum(constants[..., None, :] - steps, np.minimum(lower, constants[..., None, :]))
        return (self.predict(above) - self.predict(below)) / (above - below).sum(axis=-1, keepdims=True)

    def take(self, index: Index) -> "BlackBoxModel":
        return BlackBoxModel(self.formula, self.eyes.take(index))

    def _call(self, constants: Floats) -> Floats:
        refractions = np.asarray(self.formula.function(self.eyes, self.formula.named(constants)), dtype=float)
        if refractions.shape != (len(self.eyes),):
            raise InputError(
                f"'{self.formula.name}' must return one refraction for each of the {len(self.eyes)} eyes, "
                f"but returned the shape {refractions.shape}."
            )
        return refractions
