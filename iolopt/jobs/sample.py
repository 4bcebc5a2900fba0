"""A synthetic cohort as a file that a clinic might have."""

import csv
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.simulation import Clinic

MOST_EYES = {".csv": 5_000_000, ".xlsx": 1_000_000}
ABOUT = "Synthetic data made by 'iolopt sample'. No real patient is in it, and its constants fit no real lens."


def sample(path: str | PathLike[str] = "sample.xlsx", eyes: int = 888, seed: int = 0) -> Path:
    """Write a synthetic cohort as xlsx or CSV. An existing file is never replaced."""
    path = Path(path)
    most = MOST_EYES.get(path.suffix.lower())
    if most is None:
        raise InputError(f"Cannot write {path}. End the name with .xlsx or .csv.")
    if not 1 <= eyes <= most or seed < 0:
        raise InputError(f"Choose from 1 to {most:,} eyes for this kind of file, and a seed of 0 or more.")
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name, or delete it first.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_columns(path, sheet_columns(Clinic().simulate(eyes, seed)))
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    return path


def sheet_columns(eyes: Eyes) -> dict[str, list[Any]]:
    """Simulated eyes as the columns of a tidy sheet."""
    back_astigmatism = ((eyes.r1 - eyes.r2) / 4 + 0.1).round(2)
    measures = {name: eyes.measure(name) for name in ("al", "cct", "acd", "lt", "wtw", "r1", "r2")}
    columns = {
        "patient": np.array([f"SYN{number + 1:05d}" for number in eyes.patient.tolist()]),
        "eye": eyes.side,
        "sex": np.where(eyes.female == 1, "F", "M"),
        "surgery_date": eyes.surgery_date,
        **eyes.labels,
        **measures,
        "rp1": (eyes.r_back + back_astigmatism).round(2),
        "rp2": (eyes.r_back - back_astigmatism).round(2),
        "target": eyes.target,
        "iol_power": eyes.iol_power + 0.0,
        "seq": eyes.seq + 0.0,
        **eyes.predictions,
    }
    return {name: values.tolist() for name, values in columns.items()}


def write_columns(path: Path, columns: dict[str, list[Any]]) -> None:
    rows = zip(*columns.values(), strict=True)
    if path.suffix.lower() == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(rows)
        return
    from openpyxl import Workbook

    with path.open("wb") as file:
        workbook = Workbook(write_only=True)
        sheet = workbook.create_sheet("Synthetic eyes")
        sheet.freeze_panes = "A2"
        for letter in "ABCDEF":
            sheet.column_dimensions[letter].width = 13
        sheet.append(list(columns))
        for row in rows:
            sheet.append(row)
        workbook.create_sheet("About").append([ABOUT])
        workbook.save(file)
