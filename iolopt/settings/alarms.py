from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Interval

AlarmName: TypeAlias = Literal["change", "drift", "excluded", "stale", "new-lens"]


@dataclass(frozen=True)
class AlarmSettings:
    fail_on: tuple[AlarmName, ...] = ()
    most_excluded: Annotated[float, Interval(ge=0, lt=1)] = 0.1
    stale_days: Annotated[int, Ge(1)] = 90
