"""What a thick-cornea formula assumes where the cornea was not measured."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from iolopt.eyes import Eyes
from iolopt.findings.calibration import CorneaAssumed

DEFAULT_CCT = 0.5
DEFAULT_BACK_RATIO = 6.4 / 7.77


@dataclass(frozen=True)
class Cornea:
    """A number holds for every eye. "measured" takes the eye's own value, or else the default."""

    cct: Literal["measured"] | Annotated[float, Interval(ge=0.3, le=0.9)] = "measured"
    back_ratio: Literal["measured"] | Annotated[float, Interval(ge=0.6, le=1)] = "measured"

    def settled_for(self, eyes: Eyes) -> "Cornea":
        """The assumptions for one fit. Measured and assumed back radii would mix two offsets."""
        cornea = self
        if self.back_ratio == "measured" and np.isnan(eyes.r_back).any():
            cornea = replace(cornea, back_ratio=DEFAULT_BACK_RATIO)
        if self.cct == "measured" and np.isnan(eyes.cct).all():
            cornea = replace(cornea, cct=DEFAULT_CCT)
        return cornea

    def apply(self, eyes: Eyes) -> Eyes:
        if self.cct == "measured":
            cct = np.where(np.isnan(eyes.cct), DEFAULT_CCT, eyes.cct)
        else:
            cct = np.full(len(eyes), self.cct)
        if self.back_ratio == "measured":
            r_back = np.where(np.isnan(eyes.r_back), DEFAULT_BACK_RATIO * eyes.r, eyes.r_back)
        else:
            r_back = self.back_ratio * eyes.r
        return replace(eyes, cct=cct, r_back=r_back)

    def note(self) -> CorneaAssumed:
        cct, back_ratio = (None if value == "measured" else value for value in (self.cct, self.back_ratio))
        return CorneaAssumed(cct=cct, back_ratio=back_ratio)
