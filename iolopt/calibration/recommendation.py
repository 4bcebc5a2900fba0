"""Which constants to enter, and how they are tried against today's."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import Fit
from iolopt.calibration.typical_eyes import NAMED_LENGTHS, typical_model
from iolopt.calibration.verdict import Contrast
from iolopt.formulas.formula import Formula
from iolopt.stats.metrics import rms


@dataclass(frozen=True)
class Borrowing:
    """The eyes behind some constants, beside the group's own."""

    same_lens: int  # on other biometers, or from before a change
    other_lenses: int


@dataclass(frozen=True)
class Recommendation:
    constants: dict[str, float]  # rounded
    form: Literal["all constants", "one constant"]
    eyes: int  # the group's own that hold today
    held_out_rms: dict[str, float]  # on patients left out of the fit, for each form that was tried
    margin: float | None  # ± dioptres on an average eye
    lengths: tuple[float, float] | None  # that it is for, where they are no ordinary range
    borrowed: Borrowing | None  # None for a group's own fit


@dataclass(frozen=True, eq=False)
class Proposal:
    recommended: Recommendation
    fit: Fit[Formula]  # on whose eyes constants are judged
    held_out: Floats  # those eyes' errors with constants that their patients had no part in

    def against(self, today: Floats) -> Contrast:
        problem, formula = self.fit.problem, self.fit.formula
        errors = problem.errors(today)
        change = errors - problem.errors(formula.vector(self.recommended.constants)) if len(today) > 1 else 0 * errors
        # What is left of the change once a shift of the lens has made all that it can.
        shift = (
            problem.model.jacobian(today)[formula.constant_names.index(formula.shift)]
            if formula.shift
            else np.ones_like(errors)
        )
        bend = float(rms(change - shift * (shift @ change) / (shift @ shift)))
        return Contrast(self.fit.eyes, errors, self.held_out, bend)


def average_slopes(fit: Fit[Formula], constants: Floats, lengths: tuple[float, float] | None) -> Floats:
    """Of an average eye's refraction against each constant. For unusual lengths it is the middle one of those."""
    average = np.median(fit.eyes.al) if lengths else NAMED_LENGTHS["average"]
    return typical_model(fit, constants, np.array([average])).jacobian(constants)
