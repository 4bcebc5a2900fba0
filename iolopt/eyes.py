"""A cohort as NumPy columns. Lengths are in mm, powers in dioptres, and NaN is a missing value."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from iolopt.arrays import Bools, Dates, Floats, Index, Ints, Objects, factorise


@dataclass(frozen=True)
class Measure:
    """A numeric column: its name for people, its unit and the values that an eye can have."""

    label: str
    unit: str
    low: float
    high: float


MEASURES = {
    "al": Measure("AL", "mm", 14, 40),
    "cct": Measure("CCT", "mm", 0.3, 0.9),
    "acd": Measure("ACD", "mm", 0.8, 6.5),
    "lt": Measure("LT", "mm", 2, 8),
    "wtw": Measure("WTW", "mm", 8, 16),
    "r": Measure("Corneal radius", "mm", 5, 11.5),
    "r_back": Measure("Back corneal radius", "mm", 4, 11.5),
    "iol_power": Measure("IOL power", "D", -15, 60),
    "seq": Measure("SEQ", "D", -15, 15),
    "target": Measure("Target", "D", -15, 15),
    "postop_acd": Measure("Post-op ACD", "mm", 2, 8),
    "elp_ml": Measure("ELP_ML", "mm", 2, 8),
}
# Each of these has constants of its own.
EQUIPMENT = ("lens", "biometer")


@dataclass(frozen=True)
class Source:
    file: str
    sheet: str | None = None

    def __str__(self) -> str:
        return f"{self.file} (sheet {self.sheet})" if self.sheet else self.file


@dataclass(frozen=True, eq=False)
class Eyes:
    al: Floats  # axial length
    cct: Floats  # central corneal thickness
    acd: Floats  # chamber depth from the epithelium
    lt: Floats  # thickness of the natural lens
    wtw: Floats  # white-to-white
    r1: Floats  # corneal front radii; a file with only a mean gives it for both
    r2: Floats
    r_back: Floats  # mean corneal back radius
    iol_power: Floats
    seq: Floats  # spherical equivalent after surgery
    target: Floats
    postop_acd: Floats
    elp_ml: Floats
    constant_used: Floats
    female: Floats  # 1, 0 or missing
    sum_of_segments: Bools  # the biometer's AL is already a sum of segments
    automatic_refraction: Bools
    surgery_date: Dates
    biometry_date: Dates
    patient: Ints  # equal for fellow eyes; never the clinic's own number
    side: Objects  # "OD", "OS" or None
    source: Objects  # a Source
    row: Ints  # as the user sees it in the sheet
    labels: Mapping[str, Objects]  # text by column, such as lens, biometer and surgeon; "" is blank
    predictions: Mapping[str, Floats]  # other calculators' predicted refractions, by header

    @classmethod
    def of(cls, count: int, **columns: Any) -> "Eyes":
        """Eyes with the given columns. The others are missing, and each eye is its own patient."""
        absent: dict[str, Any] = {
            "sum_of_segments": np.zeros(count, dtype=bool),
            "automatic_refraction": np.zeros(count, dtype=bool),
            **dict.fromkeys(("surgery_date", "biometry_date"), np.full(count, "NaT", dtype="datetime64[D]")),
            "patient": np.arange(count),
            "side": np.full(count, None),
            "source": np.full(count, Source("data")),
            "row": np.arange(count) + 2,
            "labels": {},
            "predictions": {},
        }
        missing: dict[str, Any] = dict.fromkeys((column.name for column in fields(cls)), np.full(count, np.nan))
        return cls(**(missing | absent | columns))

    @classmethod
    def stacked(cls, parts: Sequence["Eyes"]) -> "Eyes":
        """One below the other. They have the same labels and predictions, and equal `patient`s are one person."""

        def stack(columns: Sequence[Any]) -> Any:
            if isinstance(columns[0], np.ndarray):
                return np.concatenate(columns)
            return {name: np.concatenate([own[name] for own in columns]) for name in columns[0]}

        return (
            parts[0]
            if len(parts) == 1
            else cls(**{name: stack([vars(part)[name] for part in parts]) for name in vars(parts[0])})
        )

    def __len__(self) -> int:
        return len(self.row)

    def __repr__(self) -> str:
        return f"<{len(self)} eyes>"

    @property
    def r(self) -> Floats:
        """Mean corneal front radius."""
        return (self.r1 + self.r2) / 2

    @property
    def k(self) -> Floats:
        """Mean keratometry at the index 1.3375."""
        return 337.5 / self.r

    def measure(self, name: str) -> Floats:
        return getattr(self, name)

    def has(self, names: Iterable[str]) -> Bools:
        """Which eyes have every one of these measures."""
        complete = np.ones(len(self), dtype=bool)
        for name in names:
            complete &= ~np.isnan(self.measure(name))
        return complete

    def take(self, index: Index) -> "Eyes":
        if index.dtype == bool and index.all():
            return self

        def pick(column: Any) -> Any:
            if isinstance(column, np.ndarray):
                return column[index]
            return {name: values[index] for name, values in column.items()}

        return Eyes(**{name: pick(column) for name, column in vars(self).items()})

    def label_codes(self, columns: Sequence[str]) -> Ints:
        """Equal for eyes that agree in all of these labels, as far as they have them."""
        labels = [self.labels[name].tolist() for name in columns if name in self.labels]
        return factorise(zip(*labels, strict=True))[0] if labels else np.zeros(len(self), dtype=np.intp)

    def patient_codes(self) -> Ints:
        """Each eye's patient, numbered from 0 without gaps."""
        return np.unique(self.patient, return_inverse=True)[1]
