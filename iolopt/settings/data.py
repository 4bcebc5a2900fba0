"""The settings for reading a clinic's files and choosing the eyes."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from annotated_types import Interval

from iolopt.settings.clinic import LensSettings

KeratometerIndex: TypeAlias = Annotated[float, Interval(ge=1.3, le=1.4)]


@dataclass(frozen=True)
class DataSettings:
    sheet: str | None = None
    keratometer_index: KeratometerIndex | None = None
    predictions: tuple[str, ...] = ()
    lenses: dict[str, LensSettings] = field(default_factory=dict)
    group_by: tuple[str, ...] = ()
    pool: tuple[Literal["lens", "biometer"], ...] = ()
