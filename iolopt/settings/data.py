"""The settings for reading a clinic's files and choosing the eyes."""

import datetime
from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeAlias

from annotated_types import Gt, Interval

from iolopt.plain import DETAIL
from iolopt.settings.clinic import LensSettings

KeratometerIndex: TypeAlias = Annotated[float, Interval(ge=1.3, le=1.4)]
Weeks: TypeAlias = Annotated[float, Interval(ge=0, le=5200)]
DateOrder: TypeAlias = Literal["dmy", "mdy"]
Suspicion: TypeAlias = Literal["target", "prediction", "scatter", "sign", "columns", "zeros", "losses", "remarks"]


@dataclass(frozen=True)
class BiometerSettings:
    aliases: tuple[str, ...] = ()
    keratometer_index: KeratometerIndex | None = None
    sum_of_segments: bool | None = None
    in_use: bool | None = None


@dataclass(frozen=True)
class DataSettings:
    sheet: tuple[str, ...] = ()
    subfolders: Literal["read", "skip"] | None = None
    encoding: str | None = None
    columns: dict[str, tuple[str, ...]] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    predictions: tuple[str, ...] = ()
    scale: dict[str, Annotated[float, Gt(0)]] = field(default_factory=dict)  # by header
    sign: dict[str, str] = field(default_factory=dict)  # by header: minus, plus, or the header of its signs

    keratometer_index: KeratometerIndex | None = None
    sum_of_segments: bool | None = None
    toric_power: Literal["sphere", "equivalent"] | None = None
    acuity_scale: Literal["decimal", "logmar", "letters"] | None = None
    date_order: DateOrder | None = None
    refraction_distance: Annotated[float, Interval(ge=2, le=8)] = 6.0

    since: str | datetime.date | None = None
    until: str | datetime.date | None = None
    # Its values may be patient numbers, so it stays out of every report. The ledger describes it instead.
    exclude: dict[str, tuple[str, ...]] = field(default_factory=dict, repr=False, metadata=DETAIL)
    # Free text may hold names too.
    unsuitable_words: tuple[str, ...] = field(default=(), repr=False, metadata=DETAIL)
    harmless_words: tuple[str, ...] = field(default=(), repr=False, metadata=DETAIL)
    minimum_acuity: Annotated[float, Interval(ge=0, le=2)] = 0.8
    follow_up_weeks: tuple[Weeks, Weeks] = (4.0, 26.3)
    keep_gross_errors: bool = False
    confirm: tuple[Suspicion, ...] = ()

    lenses: dict[str, LensSettings] = field(default_factory=dict)
    biometers: dict[str, BiometerSettings] = field(default_factory=dict)
    group_by: tuple[str, ...] = ()
    pool: tuple[Literal["lens", "biometer"], ...] = ()
    cluster: str | None = None
    read_also: tuple[str, ...] = ()  # for a user's own formulas

    @property
    def label_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.group_by, *filter(None, [self.cluster])]))
