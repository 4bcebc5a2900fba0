"""A formula made ready for new eyes: its constants, any learned lens position, and the eyes that it is good for."""

from dataclasses import dataclass, field, replace

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.calibration.misses import in_band
from iolopt.calibration.stored import Learned, Ranges
from iolopt.elp.arms import ArmName, Baseline
from iolopt.elp.inputs import INPUTS, input_values, outside
from iolopt.eyes import Eyes
from iolopt.findings import Finding, jobs
from iolopt.formulas.formula import LensFormula

LENS_STEP = 0.5


@dataclass(frozen=True, eq=False)
class Calculation:
    """For each eye; NaN where it lacks the implanted power or the target."""

    arms: list[ArmName]
    seq: Floats
    exact_power: Floats
    nearest_powers: Floats  # (2, eyes): the lenses on either side of the exact power, the closer to the target first
    nearest_seq: Floats
    findings: list[list[Finding]]


@dataclass(frozen=True)
class Predictor:
    formula: LensFormula
    constants: dict[str, float]
    ranges: Ranges = field(default_factory=dict)
    learned: Learned | None = None
    flags: list[str] = field(default_factory=list)
    misses: list[jobs.FormulaMissed] = field(default_factory=list)

    @property
    def arm(self) -> ArmName:
        return self.learned.arm if self.learned else "original"

    @property
    def needs(self) -> list[str]:
        """By their names in `INPUTS`."""
        return list(dict.fromkeys([*self.formula.needs, *(self.learned.position.needs if self.learned else ())]))

    def calculate(self, eyes: Eyes) -> Calculation:
        constants = self.formula.vector(self.constants)
        baseline = Baseline.of(self.formula.model(eyes), constants)
        position, fallen = baseline.own, np.zeros(len(eyes), dtype=bool)
        if self.learned:
            position, fallen = self.learned.position.guarded_position(baseline, input_values(eyes), self._input_ranges)

        exact = baseline.optics.power_for(position, eyes.target)
        weaker = np.floor(exact / LENS_STEP) * LENS_STEP
        powers = np.array([weaker, weaker + LENS_STEP])
        refractions = np.array([replace(baseline.optics, power=power).refraction(position) for power in powers])
        order = np.argsort(np.abs(refractions - eyes.target), axis=0)
        powers, refractions = np.take_along_axis(powers, order, 0), np.take_along_axis(refractions, order, 0)
        arms: list[ArmName] = ["original" if fell else self.arm for fell in fallen.tolist()]
        findings = self._findings(eyes, powers[0], fallen)
        return Calculation(arms, baseline.optics.refraction(position), exact, powers, refractions, findings)

    @property
    def _input_ranges(self) -> Ranges:
        """The lens power is not among them, so that an eye's lens position never depends on the lens."""
        return {name: span for name, span in self.ranges.items() if name in INPUTS}

    def _findings(self, eyes: Eyes, nearest_power: Floats, fallen: Bools) -> list[list[Finding]]:
        findings: list[list[Finding]] = [[] for _ in range(len(eyes))]
        values = input_values(eyes) | {"iol_power": eyes.iol_power}
        for name in (name for name in values if name in self.ranges):
            low, high = self.ranges[name]
            for position in np.flatnonzero(outside(values[name], (low, high))):
                findings[position].append(
                    jobs.OutsideRange(measure=name, value=float(values[name][position]), low=low, high=high)
                )

        shared: list[tuple[Bools, Finding]] = [(fallen, jobs.FellBackToFormula())]
        if span := self.ranges.get("iol_power"):
            shared.append((outside(nearest_power, span), jobs.LensOutsideRange(low=span[0], high=span[1])))
        for name in self.learned.position.inputs if self.learned else ():
            shared.append((np.isnan(values[name]) & ~fallen, jobs.InputEstimated(measure=name)))
        if self.formula.cornea and self.formula.cornea.back_ratio == "measured":
            shared.append((np.isnan(eyes.r_back), jobs.BackRadiiMissing()))
        shared += [(in_band(eyes, miss.measure, miss.low, miss.high), miss) for miss in self.misses]
        for concerned, finding in shared:
            for position in np.flatnonzero(concerned):
                findings[position].append(finding)
        return findings
