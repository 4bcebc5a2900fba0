"""The arms: a formula as it is, the three regressions of Li and others (2022), and the direct fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.elp.anatomy import ElpMl
from iolopt.elp.inputs import INPUTS, Scale, Spans, Values
from iolopt.elp.learner import Learner, learn
from iolopt.fitting.newton import gauss_newton
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.problem import Problem
from iolopt.formulas.model import LensModel
from iolopt.formulas.optics import Optics

ArmName: TypeAlias = Literal["original", "formula_lr", "ml_lr", "formula_ml_lr", "direct"]
ARMS: tuple[ArmName, ...] = ("original", "formula_lr", "ml_lr", "formula_ml_lr", "direct")
PUBLISHED_ARMS, LEARNED_ARMS = ARMS[:4], ARMS[1:]

STEEPEST_COEFFICIENT = 5.0
FARTHEST_INTERCEPT = 100.0
WEAKEST_LEVER = 5.0  # D
LEAST_SLOPE = 1e-4  # D per mm; a lens without power has none


@dataclass(frozen=True, eq=False)
class Baseline:
    """Some eyes under a formula with its constants: all that an arm leaves alone, and the position it replaces."""

    optics: Optics
    own: Floats

    @classmethod
    def of(cls, model: LensModel, constants: Floats) -> "Baseline":
        return cls(model.optics.offset_by(constants @ model.offsets), model.position(constants))

    @property
    def hints(self) -> Values:
        """What the formula adds to the direct arm's inputs.

        A formula's optical errors are in dioptres, and the weaker the lens, the farther it must move to cancel
        them. The leverage says how far, from the power for emmetropia: never from the implanted one.
        """
        power = self.optics.power_for(self.own, np.zeros_like(self.own))
        return {"formula": self.own, "leverage": 1 / np.maximum(power, WEAKEST_LEVER)}


@dataclass(frozen=True)
class Arm:
    """The lens position c1 × the formula's own + c2 × ELP_ML + c3 + the correction."""

    c1: float = 1.0
    c2: float = 0.0
    c3: float = 0.0
    elp_ml: ElpMl | None = None
    correction: Learner | None = None

    def position(self, baseline: Baseline, values: Values, spans: Spans | None = None) -> Floats:
        """Beyond an input's span, what was learned stays as it is at the edge."""
        values = {**values, **{name: np.clip(values[name], *span) for name, span in (spans or {}).items()}}
        position = self.c1 * baseline.own + self.c3
        if self.elp_ml:
            position += self.c2 * self.elp_ml.predict(values)
        if self.correction:
            position += self.correction.predict({**values, **baseline.hints})
        return np.where(np.isnan(position), baseline.own, position)

    @property
    def scales(self) -> dict[str, Scale]:
        """Of the measurements that its learners read."""
        learners = filter(None, (self.elp_ml.learner if self.elp_ml else None, self.correction))
        pairs = (pair for learner in learners for pair in zip(learner.inputs, learner.scales, strict=True))
        return {name: scale for name, scale in pairs if name in INPUTS}

    @property
    def inputs(self) -> list[str]:
        """The measurements that it reads beside the formula's own."""
        given = ["elp_ml"] if self.elp_ml and self.elp_ml.source == "elp_ml" else []
        return list(dict.fromkeys([*self.scales, *given]))

    @property
    def needs(self) -> list[str]:
        """Those of its inputs that it cannot do without."""
        optional = {name for name, scale in self.scales.items() if scale.optional}
        if self.elp_ml and self.elp_ml.learner:
            optional.add("elp_ml")
        return [name for name in self.inputs if name not in optional]


@dataclass(frozen=True, eq=False)
class Lesson:
    """The training eyes of one formula."""

    baseline: Baseline
    seq: Floats
    values: Values
    patient: Ints

    def regressions(self, elp_ml: ElpMl, unseen: Floats) -> dict[ArmName, Arm]:
        """`unseen` is ELP_ML out of fold, or c2 would trust it as much as its own training eyes suggest."""
        own = self.baseline.own
        c1, c3 = self._fit([own], [1])
        alone, _ = self._fit([unseen], [1])
        with_own, with_ml, _ = self._fit([own, unseen], [1, 0])
        ml = elp_ml.predict(self.values)
        return {
            "formula_lr": Arm(c1, 0.0, c3),
            "ml_lr": Arm(0.0, alone, self._intercept(alone * ml), elp_ml),
            "formula_ml_lr": Arm(with_own, with_ml, self._intercept(with_own * own + with_ml * ml), elp_ml),
        }

    def direct(self, seed: int) -> Arm:
        """Learn the shift of the lens that would cancel each error, weighted so that the loss is in dioptres."""
        optics, own = self.baseline.optics, self.baseline.own
        slope = optics.slope(own)
        slope = np.where(np.abs(slope) < LEAST_SLOPE, LEAST_SLOPE, slope)
        shift = (self.seq - optics.refraction(own)) / slope
        arm = Arm(correction=learn({**self.values, **self.baseline.hints}, shift, slope**2, self.patient, seed))
        return replace(arm, c3=self._intercept(arm.position(self.baseline, self.values)))

    def _intercept(self, position: Floats) -> float:
        return self._fit([], [], position)[0]

    def _fit(self, terms: Sequence[Floats], start: Sequence[float], base: Floats | None = None) -> list[float]:
        """The terms' coefficients and an intercept, for the least squared error in refraction with a mean of zero.

        A regression on the back-calculated position would be ruled by the weakest lenses.
        """
        ones = np.ones_like(self.seq)
        model = LensModel(
            self.baseline.optics, 0 * ones if base is None else base, np.array([*terms, ones]), np.zeros(len(terms) + 1)
        )
        first = np.append(start, 0.0)
        first[-1] = np.mean(self.baseline.own - model.position(first))
        limit = np.append(np.full(len(terms), STEEPEST_COEFFICIENT), FARTHEST_INTERCEPT)
        problem = Problem(model, self.seq, first, -limit, limit, OBJECTIVES["mean"])
        return gauss_newton(problem, first, tolerance=1e-7).constants[0].tolist()
