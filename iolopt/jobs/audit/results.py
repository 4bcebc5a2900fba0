"""What `audit` reports."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from iolopt.intake.operations import Operations
from iolopt.jobs.report import Report
from iolopt.plain import DETAIL
from iolopt.stats.metrics import Metrics

Span: TypeAlias = tuple[float, float]
Cause: TypeAlias = Literal["switched-sides", "power", "sign", "unsuitable", "formula", "constant", "unexplained"]


@dataclass(frozen=True, kw_only=True)
class Tally:
    eyes: int
    metrics: Metrics | None
    intervals: dict[str, Span]  # of the shares within 0.5 and 1 D, by patient; empty for under ten patients


@dataclass(frozen=True, kw_only=True)
class Slice(Tally):
    operations: int
    refracted: int
    # The share within 0.5 D if none of the operations that do not count had been, and if all had.
    bounds: Span
    year_before: Tally | None


@dataclass(frozen=True, kw_only=True)
class Overall(Slice):
    against: str  # "target", or a prediction's header


@dataclass(frozen=True, kw_only=True)
class NamedSlice(Slice):
    name: str


@dataclass(frozen=True)
class Standing:
    """Against the other surgeons, at the same mix of cases."""

    difference: float
    se: float
    outlier: bool


@dataclass(frozen=True, kw_only=True)
class SurgeonSlice(Slice):
    surgeon: str
    outlier: bool
    share: Standing | None  # within 0.5 D; None for too few eyes, or nobody to compare with
    mean: Standing | None  # of the error


@dataclass(frozen=True, kw_only=True)
class Benchmark(Tally):
    source: str
    counts: Literal["uncomplicated", "all"]
    theirs: dict[str, float]  # the share within 0.5 and 1 D


@dataclass(frozen=True, slots=True)
class MissedEye:
    file: str
    sheet: str | None
    row: int
    side: str | None
    lens: str | None
    al: float | None
    promised: float
    achieved: float
    error: float
    fellow_error: float | None
    cause: Cause
    detail: str


@dataclass(frozen=True)
class Avoidable:
    """Among the suitable eyes, with what was learned from other patients."""

    formula: str
    eyes: int
    misses: int
    avoided: int
    added: int  # eyes that were within 1 D, and would not have been


@dataclass(frozen=True, kw_only=True)
class Audit(Report):
    command: str = "audit"
    overall: Overall
    benchmarks: list[Benchmark]
    surgeons: list[SurgeonSlice]
    lenses: list[NamedSlice]
    biometers: list[NamedSlice]
    periods: list[NamedSlice]
    misses: list[MissedEye] = field(repr=False)
    with_constants: Avoidable | None
    with_formula: Avoidable | None
    case_mix: list[str]  # what the surgeons' standing allows for
    operations: Operations = field(metadata=DETAIL, repr=False, compare=False)
    names: dict[str, str] = field(metadata=DETAIL, repr=False, compare=False)  # of the surgeons, by their codes
