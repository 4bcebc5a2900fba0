"""Which eyes train and which are held out. A patient's eyes always go together."""

from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Bools, Floats, Ints
from iolopt.settings.elp import ElpSettings
from iolopt.stats.patients import folds_by_patient, one_eye_per_patient

NEVER_HELD_OUT = -1


@dataclass(frozen=True, eq=False)
class Splits:
    fold: Ints
    scored: Bools  # the eyes that the held-out figures rest on
    kept: Bools  # the eyes that the saved model learns from
    turn: Floats  # from 0 to 1 by patient: the order in which the learning curve adds them

    @classmethod
    def draw(cls, patient: Ints, settings: ElpSettings, seed: int) -> "Splits":
        rng = np.random.default_rng(seed)
        patients = int(patient.max()) + 1
        if settings.test_share is None:
            fold, kept = folds_by_patient(patient, settings.folds, rng), np.ones(len(patient), dtype=bool)
        else:
            kept = rng.permutation(patients)[patient] >= min(round(settings.test_share * patients), patients - 1)
            fold = np.where(kept, NEVER_HELD_OUT, 0)
        turn = rng.permutation(patients)[patient] / patients
        scored = fold != NEVER_HELD_OUT
        if settings.one_eye_per_patient:
            scored &= np.isin(np.arange(len(patient)), one_eye_per_patient(patient, rng))
        return cls(fold, scored, kept, turn)

    @property
    def folds(self) -> list[int]:
        return np.unique(self.fold[self.scored]).tolist()

    def training(self, fold: int, share: float = 1) -> Bools:
        return (self.fold != fold) & (self.turn < share)
