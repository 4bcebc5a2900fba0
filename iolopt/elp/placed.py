"""New eyes whose lens has a place, so that only its power is left to choose."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from iolopt.arrays import Floats
from iolopt.formulas.optics import Optics

# Each round leaves at most a sixth of the error in the power.
ROUNDS = 12


@dataclass(frozen=True, eq=False)
class Placed:
    optics: Optics
    position: Floats
    # Dioptres to add, from the lens's power and the refraction's slope against its position.
    correction: Callable[[Floats, Floats], Floats] | None = None

    def refraction(self, power: Floats) -> Floats:
        optics = replace(self.optics, power=power)
        return optics.refraction(self.position) + self._added(optics)

    def power_for(self, target: Floats) -> Floats:
        power = self.optics.power_for(self.position, target)
        for _ in range(ROUNDS if self.correction else 0):
            power = self.optics.power_for(self.position, target - self._added(replace(self.optics, power=power)))
        return power

    def _added(self, optics: Optics) -> Floats | float:
        return self.correction(optics.power, optics.slope(self.position)) if self.correction else 0.0
