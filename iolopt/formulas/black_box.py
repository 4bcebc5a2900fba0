"""A user's own formula: any function from eyes and constants to refraction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from iolopt.arrays import Floats, Index
from iolopt.errors import InputError, suggestion
from iolopt.eyes import DESCRIBING, Eyes
from iolopt.formulas import FORMULAS
from iolopt.formulas.formula import Constant, Formula
from iolopt.names import name_key

Function = Callable[[Eyes, Mapping[str, float]], ArrayLike]

# Wide enough to see a slope through a calculator that rounds its answers.
DIFFERENCE_STEP = 1e-3
HALVINGS = 40


def black_box(
    name: str,
    function: Function,
    bounds: Mapping[str, tuple[float, float]],
    needs: Sequence[str] = ("al", "r"),
    columns: Sequence[str] = (),
) -> "BlackBox":
    """A formula from `function(eyes, constants)`, which gives one refraction per eye.

    `bounds` names the constants and the range to search for each. Eyes without one of the measures in
    `needs` are left out. `columns` are further headers, whose values come in `eyes.columns`.
    """
    if any(name_key(name) in (name_key(own.name), name_key(own.title)) for own in FORMULAS.values()):
        raise InputError(f"'{name}' is the name of a built-in formula. Give yours another.")
    if not bounds or not all(-np.inf < low < high < np.inf for low, high in bounds.values()):
        raise InputError(f"Give each constant of '{name}' finite bounds as (lowest, highest).")
    for measure in needs:
        if measure not in DESCRIBING:
            raise InputError(f"'{name}' needs an unknown measure '{measure}'. {suggestion(measure, DESCRIBING)}")
    constants = tuple(Constant(key, (low + high) / 2, low, high, 4) for key, (low, high) in bounds.items())
    columns = (columns,) if isinstance(columns, str) else tuple(columns)
    if taken := [header for header in columns if header in DESCRIBING or hasattr(Eyes.of(0), header)]:
        raise InputError(f"'{name}' has '{taken[0]}' already, as eyes.{taken[0]}. Leave it out of 'columns'.")
    return BlackBox(
        name=name, title=name, constants=constants, needs=(*needs, *columns), columns=columns, function=function
    )


@dataclass(frozen=True, kw_only=True)
class BlackBox(Formula):
    function: Function
    columns: tuple[str, ...] = ()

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


@dataclass(frozen=True)
class BlackBoxAt:
    """New eyes and given constants, so that only the lens's power is left to choose."""

    formula: BlackBox
    constants: Floats
    eyes: Eyes

    def refraction(self, power: Floats) -> Floats:
        return np.apply_along_axis(self._with_power, -1, power)

    def power_for(self, target: Floats) -> Floats:
        """By bisection, which needs only that a stronger lens leaves more myopia. NaN where no lens reaches it."""
        possible = DESCRIBING["iol_power"]
        weak, strong = np.full((2, len(target)), [[possible.low], [possible.high]], dtype=float)
        reached = (self._with_power(weak) >= target) & (self._with_power(strong) <= target)
        for _ in range(HALVINGS):
            middle = (weak + strong) / 2
            too_weak = self._with_power(middle) > target
            weak, strong = np.where(too_weak, middle, weak), np.where(too_weak, strong, middle)
        return np.where(reached, weak, np.nan)

    def _with_power(self, power: Floats) -> Floats:
        """The function sees only eyes that have all it needs."""
        eyes, refractions = replace(self.eyes, iol_power=power), np.full(len(power), np.nan)
        if (able := eyes.has([*self.formula.needs, "iol_power"])).any():
            refractions[able] = self.formula.model(eyes.take(able)).predict(self.constants)
        return refractions
