"""Whether a group's mean error has shifted, as after a new biometer or refraction lane."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import Fit
from iolopt.cohort.groups import Group
from iolopt.eyes import Eyes
from iolopt.findings.calibration import Drifted
from iolopt.formulas.formula import Formula
from iolopt.settings import Settings
from iolopt.stats.change_point import change_point

# Monthly reruns look again and again, so the level is stricter than usual.
DRIFT_LEVEL = 0.01


@dataclass(frozen=True)
class Step:
    p: float
    since: date
    dioptres: float
    eyes_since: int


@dataclass(frozen=True)
class Drift(Step):
    """The likeliest shift. It is only real where `found`."""

    group: dict[str, str]
    formula: str
    found: bool

    def finding(self) -> Drifted:
        return Drifted(since=self.since, dioptres=self.dioptres, p=self.p, eyes=self.eyes_since)


def find_drift(fit: Fit[Formula], settings: Settings) -> Drift | None:
    if (step := likeliest_step(fit.errors, fit.eyes)) is None:
        return None
    found = step.p < DRIFT_LEVEL and abs(step.dioptres) >= settings.advice.threshold
    return Drift(**vars(step), group=fit.group.labels, formula=fit.formula.name, found=found)


def since_drift(group: Group, drift: Drift | None) -> Group:
    """The eyes that tell what holds today."""
    if drift is None or not drift.found:
        return group
    return Group(group.labels, group.eyes.take(group.eyes.surgery_date >= np.datetime64(drift.since)))


def likeliest_step(values: Floats, eyes: Eyes) -> Step | None:
    """Tested on patients' means, in the order of their first surgery. None with too few dates."""
    dated = ~np.isnat(eyes.surgery_date) & ~np.isnan(values)
    if not dated.any():
        return None
    values, days = values[dated], eyes.surgery_date[dated]
    patient = np.unique(eyes.patient[dated], return_inverse=True)[1]
    first_day = np.full(patient.max() + 1, np.inf)
    np.minimum.at(first_day, patient, days.astype(float))
    order = np.argsort(first_day, kind="stable")
    point = change_point((np.bincount(patient, values) / np.bincount(patient))[order])
    if point is None:
        return None
    since = np.datetime64(int(first_day[order[point.first_after]]), "D")
    after = days >= since
    if after.all():
        return None
    return Step(point.p, since.astype(date), float(values[after].mean() - values[~after].mean()), int(after.sum()))
