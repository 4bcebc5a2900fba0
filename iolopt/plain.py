"""Results as plain data."""

import datetime
from dataclasses import fields, is_dataclass
from functools import cache
from math import isfinite
from typing import Any

from iolopt.findings import Finding
from iolopt.in_parts import InParts

# Marks a field for the tables, the figures and Python users, which stays out of report.json.
DETAIL = {"detail": True}
UNCHANGED = frozenset({type(None), str, int, bool})
SEQUENCES = (list, tuple, InParts)


def plain(value: Any) -> Any:
    """Dataclasses and containers as what strict JSON can hold. A number that is not finite becomes None."""
    kind: Any = type(value)
    if kind in UNCHANGED:
        return value
    if isinstance(value, float):
        return float(value) if isfinite(value) else None
    if (names := _public_fields(kind)) is not None:
        return {name: own if type(own := getattr(value, name)) in UNCHANGED else plain(own) for name in names}
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, SEQUENCES):
        return list(map(plain, value))
    if isinstance(value, Finding):
        return {"code": value.code, **plain(vars(value))}
    return value.isoformat() if isinstance(value, datetime.date) else plain(value.tolist())


@cache
def _public_fields(kind: Any) -> list[str] | None:
    return [column.name for column in fields(kind) if column.metadata != DETAIL] if is_dataclass(kind) else None
