"""An order of the eyes that follows from their values, so that folds and resamples owe nothing to a file's."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from iolopt.arrays import Floats
from iolopt.eyes import Eyes

# Values count to this many parts of their unit, which a change of units or of file format leaves alone.
PARTS = 10_000
ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def in_own_order(eyes: Eyes) -> Eyes:
    """Further columns only break ties, and outcomes only the last, so that no outcome chooses its own fold."""
    days = np.where(np.isnat(eyes.surgery_date), 0, eyes.surgery_date.astype(float))
    core, further = _mixed([eyes.al, eyes.iol_power]), _mixed([eyes.r, eyes.acd, eyes.lt, days])
    outcomes = _mixed([eyes.seq]) + sum(_mixed([own, own]) for own in eyes.predictions.values())
    patient, with_fellow = eyes.patient_codes(), np.zeros(len(eyes), dtype=np.uint64)
    np.add.at(with_fellow, patient, core + further + outcomes)
    return eyes.take(np.lexsort((outcomes + 2 * with_fellow[patient], further, core)))


def _mixed(columns: Iterable[Floats]) -> NDArray[np.uint64]:
    """One number for each eye's values."""
    mixed = np.zeros(1, dtype=np.uint64)
    for values in columns:
        whole = np.rint(PARTS * np.nan_to_num(values, posinf=0, neginf=0)).astype(np.int64).view(np.uint64)
        mixed = (mixed + whole) * ODD_MULTIPLIER
        mixed ^= mixed >> np.uint64(31)
    return mixed
