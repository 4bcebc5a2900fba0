"""Everything that is learned from one set of eyes. No other eye can reach it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Floats
from iolopt.elp.anatomy import ElpMl, learn_elp_ml
from iolopt.elp.arms import ARMS, Arm, ArmName, Baseline, Lesson
from iolopt.elp.inputs import Spans, input_values, spans_of
from iolopt.eyes import Eyes
from iolopt.fitting.newton import gauss_newton
from iolopt.fitting.problem import Problem
from iolopt.formulas.formula import LensFormula


@dataclass(frozen=True, eq=False)
class Trained:
    formula: LensFormula
    constants: Floats
    arms: dict[ArmName, Arm]
    spans: Spans  # of the training eyes

    def baseline(self, eyes: Eyes) -> Baseline:
        return Baseline.of(self.formula.model(eyes), self.constants)

    def spans_for(self, arm: ArmName) -> Spans:
        """Of all that the formula and this arm read."""
        read = {*self.formula.needs, *self.arms[arm].inputs}
        return {name: span for name, span in self.spans.items() if name in read}

    def position(self, arm: ArmName, eyes: Eyes, baseline: Baseline, within_spans: bool) -> Floats:
        spans = self.spans_for(arm) if within_spans else {}
        return self.arms[arm].position(baseline, input_values(eyes), spans)

    def errors(self, arm: ArmName, eyes: Eyes, within_spans: bool) -> Floats:
        baseline = self.baseline(eyes)
        return eyes.seq - baseline.optics.refraction(self.position(arm, eyes, baseline, within_spans))

    @property
    def elp_ml(self) -> ElpMl:
        return next(arm.elp_ml for arm in self.arms.values() if arm.elp_ml)


@dataclass(frozen=True)
class Trainer:
    formulas: Sequence[LensFormula]
    pose: Callable[[LensFormula, Eyes], Problem]  # the problem of a formula's constants, for zero mean error
    inputs: Sequence[str]
    seed: int

    def train(self, eyes: Eyes) -> list[Trained]:
        """Every arm of each formula. The formulas share one ELP_ML."""
        elp_ml, unseen = learn_elp_ml(eyes, input_values(eyes, self.inputs), self.seed)
        trained = []
        for formula in self.formulas:
            direct, lesson = self._with_lesson(formula, eyes)
            arms = direct.arms | lesson.regressions(elp_ml, unseen[eyes.has(formula.needs)])
            trained.append(Trained(formula, direct.constants, {name: arms[name] for name in ARMS}, direct.spans))
        return trained

    def train_direct(self, formula: LensFormula, eyes: Eyes) -> Trained:
        """Only the original and the direct arm."""
        return self._with_lesson(formula, eyes)[0]

    def _with_lesson(self, formula: LensFormula, eyes: Eyes) -> tuple[Trained, Lesson]:
        eyes = eyes.take(eyes.has(formula.needs))
        problem = self.pose(formula, eyes)
        with np.errstate(all="ignore"):
            constants = gauss_newton(problem, problem.start).constants[0]
        baseline = Baseline.of(formula.model(eyes), constants)
        lesson = Lesson(baseline, eyes.seq, input_values(eyes, self.inputs), eyes.patient)
        arms: dict[ArmName, Arm] = {"original": Arm(), "direct": lesson.direct(self.seed)}
        return Trained(formula, constants, arms, spans_of(input_values(eyes))), lesson
