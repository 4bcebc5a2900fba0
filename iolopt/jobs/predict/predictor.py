"""A formula made ready for new eyes: its constants or model, the eyes that it is good for, and its track record."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.calibration.scope import Periods, Ranges
from iolopt.calibration.stored import Learned
from iolopt.calibration.track_record import Miss, TrackRecord
from iolopt.elp.arms import ArmName, Baseline
from iolopt.elp.clinic_formula import ClinicFormula
from iolopt.elp.inputs import ALWAYS_KNOWN, INPUTS, input_values, outside
from iolopt.elp.placed import Placed
from iolopt.eyes import Eyes
from iolopt.findings import Finding, jobs
from iolopt.formulas import CLINIC
from iolopt.formulas.black_box import BlackBox, BlackBoxAt
from iolopt.formulas.formula import LensFormula
from iolopt.wording.phrases import measures_text

# Each with the position of its eye.
Flags = Iterator[tuple[int, Finding]]


@dataclass(frozen=True)
class Predictor:
    formula: LensFormula | BlackBox | ClinicFormula
    constants: dict[str, float]
    follow: bool = False
    ranges: Ranges = field(default_factory=dict)
    learned: Learned | None = None
    flags: list[str] = field(default_factory=list)
    track_record: TrackRecord | None = None
    set_aside: Periods = field(default_factory=list)

    @property
    def name(self) -> str:
        return CLINIC if isinstance(self.formula, ClinicFormula) else self.formula.name

    @property
    def arm(self) -> ArmName:
        return self.learned.arm if self.learned else "original"

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """The lowest is the one to plan with. The clinic's own formula never gets there but by its trial."""
        return not self.follow, self.unproven, self.track_record.rms if self.track_record else np.inf

    @property
    def needs(self) -> list[str]:
        own = ALWAYS_KNOWN if isinstance(self.formula, ClinicFormula) else self.formula.needs
        return list(dict.fromkeys([*own, *(self.learned.position.needs if self.learned else ())]))

    @property
    def unproven(self) -> bool:
        return self.name == CLINIC and not self.follow

    @property
    def misses(self) -> list[Miss]:
        return self.track_record.misses if self.track_record else []

    def gaps(self, eyes: Eyes) -> dict[str, Bools]:
        """By the label of each thing that it needs, the eyes that lack it."""
        return {
            INPUTS[need].label if need in INPUTS else measures_text([need]): (
                np.isnan(INPUTS[need].of(eyes)) if need in INPUTS else ~eyes.has([need])
            )
            for need in self.needs
        }

    def place(self, eyes: Eyes) -> Placed | BlackBoxAt:
        if isinstance(self.formula, BlackBox):
            return BlackBoxAt(self.formula, self.formula.vector(self.constants), eyes)
        if isinstance(self.formula, ClinicFormula):
            return self.formula.place(eyes)
        baseline = Baseline.of(self.formula.model(eyes), self.formula.vector(self.constants))
        if self.learned is None:
            return Placed(baseline.optics, baseline.own)
        spans = {name: span for name, span in self.ranges.items() if name in INPUTS}
        return Placed(baseline.optics, self.learned.position.position(baseline, input_values(eyes), spans))

    def doubts(self, eyes: Eyes, nearest_power: Floats) -> Flags:
        """About eyes that are not like those it was fitted to."""
        values, within = input_values(eyes) | {"iol_power": eyes.iol_power}, np.ones(len(eyes), dtype=bool)
        for name in (name for name in values if name in self.ranges):
            low, high = self.ranges[name]
            for position in np.flatnonzero(outside(values[name], (low, high))).tolist():
                within[position] &= name == "iol_power"
                yield position, jobs.OutsideRange(measure=name, value=float(values[name][position]), low=low, high=high)
        if self.track_record:
            distance = self.track_record.usual.oddness(eyes)
            for position in np.flatnonzero(within & (distance > self.track_record.usual.oddest)).tolist():
                yield position, jobs.FarFromPast(sds=float(distance[position]))
        if span := self.ranges.get("iol_power"):
            yield from each(outside(nearest_power, span), jobs.LensOutsideRange(low=span[0], high=span[1]))
        for name in self._estimates:
            yield from each(np.isnan(values[name]), jobs.InputEstimated(measure=name))
        if self.formula.cornea and self.formula.cornea.back_ratio == "measured":
            yield from each(np.isnan(eyes.r_back), jobs.BackRadiiMissing())

    @property
    def _estimates(self) -> list[str]:
        """The inputs whose want is worth a flag."""
        if isinstance(self.formula, ClinicFormula):
            return [name for name in self.formula.scales if name in ("acd", "lt")]
        return self.learned.position.inputs if self.learned else []


def each(concerned: Bools, finding: Finding) -> Flags:
    return ((position, finding) for position in np.flatnonzero(concerned).tolist())
