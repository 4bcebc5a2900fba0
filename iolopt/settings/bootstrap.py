from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval


@dataclass(frozen=True)
class BootstrapSettings:
    resamples: Annotated[int, Interval(ge=10, le=10_000_000)] = 1000
    method: Literal["patients", "residuals"] = "patients"
