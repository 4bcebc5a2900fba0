"""A formula applied to some eyes: what is left is a function of the constants alone."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from iolopt.arrays import Floats, Index
from iolopt.formulas.optics import Optics


class Model(Protocol):
    """`constants` has the shape (..., constants), so one call serves a whole batch."""

    def predict(self, constants: Floats) -> Floats:
        """Refractions, of shape (..., eyes)."""

    def jacobian(self, constants: Floats) -> Floats:
        """Their derivatives, of shape (..., constants, eyes)."""

    def take(self, index: Index) -> "Model": ...


@dataclass(frozen=True, eq=False)
class LensModel:
    """The position is `base + constants @ terms`, and `constants @ offsets` adds to the refraction."""

    optics: Optics
    base: Floats
    terms: Floats
    offsets: Floats

    def position(self, constants: Floats) -> Floats:
        position = constants @ self.terms
        position += self.base
        return position

    def predict(self, constants: Floats) -> Floats:
        refraction = self.optics.refraction(self.position(constants))
        refraction += self._offset(constants)
        return refraction

    def jacobian(self, constants: Floats) -> Floats:
        slope = self.optics.slope(self.position(constants))
        return slope[..., None, :] * self.terms + self.offsets[:, None]

    def power_for(self, constants: Floats, target: Floats) -> Floats:
        return self.optics.power_for(self.position(constants), target - self._offset(constants))

    def position_for(self, constants: Floats, refraction: Floats) -> Floats:
        """The back-calculated lens position."""
        return self.optics.position_for(refraction - self._offset(constants))

    def with_only(self, free: list[int], constants: Floats) -> "LensModel":
        """The model of some constants, with the others held at these values."""
        held = np.where(np.isin(np.arange(len(constants)), free), 0, constants)
        optics = self.optics.offset_by(self._offset(held))
        return LensModel(optics, self.position(held), self.terms[free], self.offsets[free])

    def take(self, index: Index) -> "LensModel":
        return LensModel(self.optics.take(index), self.base[index], self.terms[:, index], self.offsets)

    def _offset(self, constants: Floats) -> Floats:
        return (constants @ self.offsets)[..., None]
