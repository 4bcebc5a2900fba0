"""What only one command finds."""

from typing import Literal, TypeAlias

from iolopt.findings import Finding, Note

Unused: TypeAlias = Literal["no-constants", "before-change", "automatic", "few-pairs", "large-error", "unalike"]


class CannotResample(Finding):
    pass


class BootstrapTooNarrow(Finding):
    fewest: int


class RefitsFailed(Finding):
    refits: int


class RefitsOnBound(Finding):
    refits: int


class TooFewResamples(Finding):
    resamples: int
    level: float


class NotCompared(Finding):
    because: Literal["no-prediction", "no-shared-eye", "no-fit"]


class TooFewToCompare(Finding):
    fewest_eyes: int
    fewest_patients: int


class TooFewClusters(Finding):
    column: str
    fewest: int


class NotPooled(Finding):
    groups: list[dict[str, str]]
    eyes: int
    formulas: list[str]


class ZeroingFlatters(Finding):
    which: Literal["short", "long"]
    median_al: float


class NotZeroed(Finding):
    pass


class ImplausibleMean(Finding):
    dioptres: float


class CopyOfOutcome(Finding):
    pass


class DominantErrors(Finding):
    limit: float
    rows: dict[str, list[int]]  # by file


class MissesNotModelled(Note):
    questions: bool  # the reader has some about the biometry; or else there is none


class TooFewToLearn(Finding):
    part: Literal["training", "held-out"]
    patients: int
    fewest: int


class OutsideRange(Finding):
    measure: str
    value: float
    low: float
    high: float


class LensOutsideRange(Finding):
    low: float
    high: float


class FormulaMissed(Finding):
    formula: str
    measure: str
    low: float | None
    high: float | None
    eyes: int
    dioptres: float
    holds: str | None


class FarFromPast(Finding):
    sds: float


class FormulasDisagree(Finding):
    al: float
    dioptres: float


class UnnaturalCornea(Finding):
    because: Literal["flat", "steep", "back"]
    k: float
    al: float


class ClinicUnproven(Finding):
    rivals: list[str]


class ClinicAlone(Finding):
    pass


class ConstantsOff(Finding):
    formula: str
    eyes: int
    dioptres: float


class AlreadyOperated(Finding):
    file: str
    row: int


class FellowUnsuitable(Finding):
    file: str
    row: int
    reason: str


class FirstEyeLeftOut(Note):
    file: str
    row: int
    reason: str


class FirstEyeUnused(Note):
    because: Unused
    file: str
    row: int


class PatientsUnknown(Finding):
    pass


class InputEstimated(Finding):
    measure: str


class BackRadiiMissing(Finding):
    pass


class LabelAssumed(Note):
    column: str
    values: list[str]


class FittedLensAssumed(Note):
    lens: str


class BiometersNotFitted(Note):
    biometers: list[str]


class NoFormulaToFollow(Note):
    pass


class NoConstantsGiven(Finding):
    group: dict[str, str]
    formula: str | None


class GroupNotFitted(Finding):
    group: dict[str, str]
    fitted: list[dict[str, str]]


class FitNotUsable(Finding):
    group: dict[str, str]
    flags: list[str]  # as the earlier run worded them


class OtherKindOfLength(Finding):
    pass
