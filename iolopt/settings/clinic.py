"""What a clinic tells us about its lenses."""

from dataclasses import dataclass, field
from typing import TypeAlias

CurrentConstants: TypeAlias = dict[str, dict[str, float]]


@dataclass(frozen=True)
class LensSettings:
    aliases: tuple[str, ...] = ()
    current: CurrentConstants = field(default_factory=dict)
