"""What every formula declares, and the kind that is built on the shared optics."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from iolopt.arrays import Floats
from iolopt.errors import InputError, suggestion
from iolopt.eyes import Eyes
from iolopt.findings import Note
from iolopt.formulas.cornea import Cornea
from iolopt.formulas.model import LensModel, Model
from iolopt.formulas.optics import Optics


@dataclass(frozen=True)
class Constant:
    """`low` and `high` are the default bounds, and `decimals` what a biometer takes."""

    name: str
    start: float
    low: float
    high: float
    decimals: int = 3


@dataclass(frozen=True, kw_only=True)
class Formula(ABC):
    name: str
    title: str
    constants: tuple[Constant, ...]
    needs: tuple[str, ...] = ("al", "r")
    # The constant that moves every eye's lens alike, and so can absorb the others' rounding.
    shift: str | None = None
    cornea: Cornea | None = None
    sums_segments: bool = False  # its constants hold only for the kind of length that they were fitted to

    @abstractmethod
    def model(self, eyes: Eyes) -> Model: ...

    def notes(self, eyes: Eyes) -> list[Note]:  # noqa: ARG002
        """What a reader must know before taking these eyes' constants to another calculator."""
        return []

    def settled_for(self, eyes: Eyes, cornea: Cornea) -> Self:
        """This formula with one set of assumptions for these eyes and any subset of them."""
        return replace(self, cornea=cornea.settled_for(eyes)) if self.cornea else self

    @property
    def constant_names(self) -> list[str]:
        return [constant.name for constant in self.constants]

    @property
    def start(self) -> Floats:
        return np.array([constant.start for constant in self.constants], dtype=float)

    def bounds(self, chosen: Mapping[str, tuple[float, float]]) -> tuple[Floats, Floats]:
        """Lower and upper bounds: the chosen ones, and the defaults for the other constants."""
        self.check_names(chosen)
        pairs = [chosen.get(constant.name, (constant.low, constant.high)) for constant in self.constants]
        lower, upper = np.array(pairs, dtype=float).T
        return lower, upper

    def named(self, constants: Floats) -> dict[str, float]:
        return dict(zip(self.constant_names, constants.tolist(), strict=True))

    def vector(self, constants: Mapping[str, float]) -> Floats:
        """Constants that a user gave, checked and in this formula's order."""
        self.check_names(constants)
        for constant in self.constants:
            if constant.name not in constants:
                raise InputError(
                    f"{self.title} needs the constant {constant.name}. Give each of: {', '.join(self.constant_names)}."
                )
            if not constant.low <= constants[constant.name] <= constant.high:
                raise InputError(
                    f"{self.title} {constant.name} = {constants[constant.name]:g} is outside "
                    f"{constant.low:g} to {constant.high:g}. Check the value and its formula."
                )
        return np.array([constants[name] for name in self.constant_names], dtype=float)

    def check_names(self, constants: Mapping[str, object]) -> None:
        for name in constants:
            if name not in self.constant_names:
                hint = suggestion(name, self.constant_names)
                raise InputError(f"{self.title} has no constant '{name}'. {hint}")


Position = tuple[Floats | float, Sequence[Floats | float]]


@dataclass(frozen=True, kw_only=True)
class LensFormula(Formula):
    """A published formula: an eye's optics, and a lens position that is affine in the constants.

    `position` gives the part that no constant touches, and what each constant is multiplied by.
    """

    optics: Callable[[Eyes], Optics]
    position: Callable[[Eyes], Position]
    refraction_offset: str | None = None
    caveat: Callable[[Eyes], Note | None] | None = None

    def model(self, eyes: Eyes) -> LensModel:
        if self.cornea:
            eyes = self.cornea.apply(eyes)
        base, terms = self.position(eyes)
        columns = np.array([np.broadcast_to(column, len(eyes)) for column in (base, *terms)], dtype=float)
        offsets = np.array([name == self.refraction_offset for name in self.constant_names], dtype=float)
        return LensModel(self.optics(eyes), columns[0], columns[1:], offsets)

    def notes(self, eyes: Eyes) -> list[Note]:
        return [
            note
            for note in (self.cornea.note() if self.cornea else None, self.caveat(eyes) if self.caveat else None)
            if note
        ]
