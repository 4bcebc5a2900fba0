"""The formulas against values from outside this code."""

import csv
from pathlib import Path

import numpy as np

from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.simulation import Calculator
from validation.study import StudyResult

VECTORS = Path(__file__).parent.parent / "tests" / "vectors" / "formulas.csv"
PRINTED_PRECISION = 5.01e-7


def one_eye(**values: float) -> Eyes:
    return Eyes.of(1, **{name: np.array([value]) for name, value in values.items()})


def vectors() -> list[dict[str, str]]:
    with VECTORS.open() as file:
        return list(csv.DictReader(file))


def difference(row: dict[str, str]) -> float:
    """Our predicted refraction for a row of the vectors, minus the separate implementation's."""
    numbers = {name: float(row[name] or "nan") for name in ("al", "r1", "r2", "acd", "lt", "cct", "iol_power")}
    eye = one_eye(**numbers, r_back=(float(row["rp1"] or "nan") + float(row["rp2"] or "nan")) / 2)
    constants = {name: float(value) for name, value in (pair.split("=") for pair in row["constants"].split(","))}
    return float(Calculator(row["formula"], constants).refraction(eye)[0]) - float(row["predicted_seq"])


def castrop_example() -> float:
    """The power for the authors' worked example, doi 10.1007/s00417-021-05287-w, as its spherical equivalent."""
    eye = one_eye(al=23.7, r1=7.747097, r2=7.747097, r_back=6.698507, cct=0.55, acd=3.5, lt=4.1, target=-0.15)
    return float(Calculator("castrop", {"C": 0.424, "H": -0.312, "R": 0.077}).power(eye)[0])


def findings() -> list[StudyResult]:
    differences: dict[str, list[float]] = {}
    for row in vectors():
        differences.setdefault(FORMULAS[row["formula"]].title, []).append(abs(difference(row)))
    return [
        StudyResult(
            "The formulas against outside values",
            "Predicted refractions for made-up eyes from 18 to 32.5 mm, with lenses from −4 to 40 D, against a "
            "separate implementation of the same equations that prints six decimals.",
            ["Formula", "Eyes", "Largest difference (D)"],
            [[name, len(values), f"{max(values):.0e}"] for name, values in differences.items()],
            f"For the Castrop authors' worked example, which is known second-hand, we get {castrop_example():.2f} D "
            "against their 20.60 D.",
            [name for name, values in differences.items() if max(values) > PRINTED_PRECISION],
        )
    ]
