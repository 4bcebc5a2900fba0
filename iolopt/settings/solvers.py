from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Interval

Iterations = Annotated[int, Interval(ge=1, le=100_000)]


@dataclass(frozen=True)
class SwarmSettings:
    particles: Annotated[int, Interval(ge=2, le=100_000)] = 30
    max_iterations: Iterations = 2000
    inertia: Annotated[float, Interval(ge=0, le=1.5)] = 0.7298
    inertia_damping: Annotated[float, Interval(gt=0, le=1)] = 1.0
    c1: Annotated[float, Interval(ge=0, le=4)] = 1.496
    c2: Annotated[float, Interval(ge=0, le=4)] = 1.496
    initial_velocity: Annotated[float, Interval(ge=0, le=1)] = 0.05
    stall_iterations: Iterations = 40
    objective_tolerance: Annotated[float, Ge(0)] = 1e-9
    spread_tolerance: Annotated[float, Ge(0)] = 1e-4
    rescale: bool = True
    record_history: bool = False
    run_past_stop: bool = False


@dataclass(frozen=True)
class TrustRegionSettings:
    max_iterations: Iterations = 100
    tolerance: Annotated[float, Interval(ge=1e-15, le=1)] = 1e-8


@dataclass(frozen=True)
class InteriorPointSettings:
    max_iterations: Iterations = 300
    tolerance: Annotated[float, Interval(ge=1e-15, le=1)] = 1e-8
    gradient: Literal["finite-difference", "analytic"] = "finite-difference"
