"""What `elp-ml` reports for one group and formula."""

from dataclasses import dataclass, field
from typing import Literal

from iolopt.calibration.calibration import Calibration
from iolopt.calibration.fit import Fit
from iolopt.calibration.recommendation import Recommendation
from iolopt.elp.anatomy import ElpMlOrigin
from iolopt.elp.arms import ArmName
from iolopt.elp.tables import Supplement
from iolopt.elp.trial import Trial
from iolopt.elp.verdict import ArmGain, LearningCurve, Reliance
from iolopt.findings import Finding
from iolopt.formulas.formula import LensFormula
from iolopt.plain import DETAIL
from iolopt.stats.metrics import Metrics


@dataclass(frozen=True)
class ElpMlSource:
    source: ElpMlOrigin
    eyes: int  # that the saved model learned it from
    measured: int  # of those, with a value in the source's column


@dataclass(frozen=True, kw_only=True)
class LearningResult:
    """All from `metrics` on is empty where nothing could be learned, and `flags` says why. `clinic` has no arms."""

    group: dict[str, str]
    formula: str
    eyes: int
    constants: dict[str, float] | None  # for zero mean error on the saved model's training eyes
    rounded: dict[str, float] | None
    to_enter: Recommendation | None  # what `optimise` calls recommended
    findings: list[Finding]
    flags: list[str]
    notes: list[str]
    # None where not even the formula's fit can be trusted, and for `clinic` unless it is recommended.
    recommended: ArmName | Literal["clinic"] | None
    metrics: Metrics | None = None  # held out, of the optimised formula
    held_out_eyes: int = 0
    arms: dict[ArmName, Metrics] = field(default_factory=dict)
    gains: dict[ArmName, ArmGain] = field(default_factory=dict, repr=False)
    elp_ml: ElpMlSource | None = None
    reliance: Reliance | None = field(default=None, repr=False)
    learning_curve: LearningCurve | None = field(default=None, repr=False)
    supplement: Supplement | None = field(default=None, repr=False)
    calibration: Calibration = field(metadata=DETAIL, repr=False, compare=False)
    fit: Fit[LensFormula] | None = field(default=None, metadata=DETAIL, repr=False, compare=False)
    # `trial.held_out` has each held-out eye's positions and errors, and `trial.folded.fold` its fold.
    trial: Trial | None = field(default=None, metadata=DETAIL, repr=False, compare=False)

    @property
    def arm(self) -> ArmName:
        return "original" if self.recommended is None or self.recommended == "clinic" else self.recommended
