"""Whether a group's mean error has shifted, as after a new biometer or refraction lane."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from iolopt.calibration.fit import Fit
from iolopt.calibration.verdict import direction
from iolopt.formulas.formula import Formula
from iolopt.settings import Settings
from iolopt.stats.change_point import change_point

# Monthly reruns look again and again, so the level is stricter than usual.
DRIFT_LEVEL = 0.01


@dataclass(frozen=True)
class Drift:
    """The likeliest shift. It is only real where `found`."""

    group: dict[str, str]
    formula: str
    found: bool
    p: float
    since: date
    dioptres: float
    eyes_since: int

    def __str__(self) -> str:
        return (
            f"The mean error has shifted. Since about {self.since}, eyes end {direction(self.dioptres)} than before "
            f"(p = {self.p:.1g}). Look for a new biometer, refraction lane or technique. The recommended constants "
            f"and the advice rest on the {self.eyes_since} eyes since then."
        )


def find_drift(fit: Fit[Formula], settings: Settings) -> Drift | None:
    """Tested on patients' mean errors, in the order of their first surgery. None with too few dates."""
    dated = ~np.isnat(fit.eyes.surgery_date)
    if not dated.any():
        return None
    errors, days = fit.errors[dated], fit.eyes.surgery_date[dated]
    patient = fit.patient if dated.all() else fit.eyes.take(dated).patient_codes()
    first_day = np.full(patient.max() + 1, np.inf)
    np.minimum.at(first_day, patient, days.astype(float))
    order = np.argsort(first_day, kind="stable")
    point = change_point((np.bincount(patient, errors) / np.bincount(patient))[order])
    if point is None:
        return None
    since = np.datetime64(int(first_day[order[point.first_after]]), "D")
    after = days >= since
    if after.all():
        return None
    dioptres = float(errors[after].mean() - errors[~after].mean())
    found = point.p < DRIFT_LEVEL and abs(dioptres) >= settings.advice.threshold
    return Drift(fit.group.labels, fit.formula.name, found, point.p, since.astype(date), dioptres, int(after.sum()))
