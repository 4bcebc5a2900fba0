"""What `predict` reports."""

from dataclasses import dataclass, field

from iolopt.elp.arms import ArmName
from iolopt.findings import Finding
from iolopt.plain import DETAIL

Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Lens:
    iol_power: float
    seq: float
    interval: Span | None


@dataclass(frozen=True, slots=True)
class Unrefined:
    seq: float | None
    iol_power: float | None
    lenses: list[Lens]
    interval: Span | None


@dataclass(frozen=True, slots=True)
class FirstEye:
    file: str
    sheet: str | None
    row: int
    side: str | None
    error: float  # with the same formula
    share: float  # of it that was added to the second eye's refractions


@dataclass(frozen=True, slots=True)
class Prediction:
    file: str
    sheet: str | None
    row: int
    side: str | None
    group: dict[str, str]
    formula: str
    arm: ArmName  # "original" where the formula placed the lens itself
    follow: bool  # it is the one of this eye's to plan with
    implanted: float | None
    target: float | None
    seq: float | None  # with the implanted power
    iol_power: float | None  # exact, for the target
    lenses: list[Lens]  # the half-dioptre lenses on either side of it, the closer to the target first
    interval: Span | None  # of the refraction with the implanted lens, or else with the nearest
    unrefined: Unrefined | None
    first_eye: FirstEye | None
    findings: list[Finding]
    flags: list[str]
    further: tuple[Lens, ...] = field(metadata=DETAIL, repr=False)  # the next on each side, for the one to follow


@dataclass(frozen=True)
class ConstantsUsed:
    group: dict[str, str]
    formula: str
    arm: ArmName
    constants: dict[str, float]
    flags: list[str]  # that the earlier run raised about this fit
    notes: list[str]
