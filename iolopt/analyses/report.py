"""What every job's result has in common."""

import datetime
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from math import isfinite
from typing import Any

from iolopt.intake.ledger import Ledger
from iolopt.settings import Settings
from iolopt.settings.alarms import AlarmName
from iolopt.version import __version__

# Marks a field for the tables, the figures and Python users, which stays out of report.json.
DETAIL = {"detail": True}
UNCHANGED = frozenset({type(None), str, int, bool})


@dataclass(frozen=True)
class Alarm:
    name: AlarmName
    message: str

    def __str__(self) -> str:
        return f"Alarm ({self.name}): {self.message}"


@dataclass(frozen=True, kw_only=True)
class Report:
    format_version: int = 1
    command: str
    version: str = __version__
    date: datetime.date = field(default_factory=datetime.date.today)
    alarms: list[Alarm] = field(default_factory=list)
    data: Ledger = field(repr=False)
    settings: Settings = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The content of report.json."""
        return plain(self)


def plain(value: Any) -> Any:
    """Dataclasses and containers as what strict JSON can hold. A number that is not finite becomes None."""
    kind: Any = type(value)
    if kind in UNCHANGED:
        return value
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if (names := _public_fields(kind)) is not None:
        return {name: plain(getattr(value, name)) for name in names}
    return value.isoformat() if isinstance(value, datetime.date) else plain(value.tolist())


@cache
def _public_fields(kind: Any) -> list[str] | None:
    return [column.name for column in fields(kind) if column.metadata != DETAIL] if is_dataclass(kind) else None
