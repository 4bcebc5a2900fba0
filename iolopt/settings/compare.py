from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Interval

RankingMetric: TypeAlias = Literal["rms", "sd", "mae", "medae", "within_0.25", "within_0.5", "within_0.75", "within_1"]


@dataclass(frozen=True)
class Edges:
    """Where the subgroups meet. A measure without edges has no subgroups."""

    al: tuple[Annotated[float, Interval(ge=14, le=40)], ...] = (22.0, 26.0)
    k: tuple[Annotated[float, Interval(ge=29, le=68)], ...] = (42.0, 46.0)
    acd: tuple[Annotated[float, Interval(ge=0.8, le=6.5)], ...] = (3.0, 3.5)
    lt: tuple[Annotated[float, Interval(ge=2, le=8)], ...] = ()
    cct: tuple[Annotated[float, Interval(ge=0.3, le=0.9)], ...] = ()
    wtw: tuple[Annotated[float, Interval(ge=8, le=16)], ...] = ()
    r: tuple[Annotated[float, Interval(ge=5, le=11.5)], ...] = ()
    r_back: tuple[Annotated[float, Interval(ge=4, le=11.5)], ...] = ()
    iol_power: tuple[Annotated[float, Interval(ge=-15, le=60)], ...] = ()
    target: tuple[Annotated[float, Interval(ge=-15, le=15)], ...] = ()
    age: tuple[Annotated[float, Interval(ge=0, le=120)], ...] = ()


@dataclass(frozen=True)
class CompareSettings:
    rank_by: RankingMetric = "rms"
    folds: Annotated[int, Interval(ge=2, le=100)] = 10
    resamples: Annotated[int, Interval(ge=1, le=1_000_000)] | None = None
    zeroing: Literal["lens-shift", "subtraction"] = "lens-shift"
    only_predictions: bool = False
    one_eye_per_patient: bool = False
    edges: Edges = field(default_factory=Edges)
    small_subgroup: Annotated[int, Ge(20)] = 30
    # Both are in the ranking's metric: dioptres, or a share such as 0.05.
    margin: Annotated[float, Interval(gt=0, lt=1)] | None = None
    detect: Annotated[float, Interval(gt=0, lt=1)] | None = None
    solvers: bool = False
    swarm_seeds: Annotated[int, Interval(ge=1, le=10_000)] = 20
