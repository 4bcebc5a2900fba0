"""About the formulas that ran, the configuration and the alarms."""

import datetime
from typing import Literal

from iolopt.findings import Assumption, Finding, Note


class OneLensAssumed(Assumption):
    pass


class BackRadiiAssumed(Assumption):
    pass


class FormulaNotRun(Note):
    formula: str
    missing: list[str]


class NoFormulaCanRun(Note):
    missing: list[str]


class ObjectiveNeedsTriplet(Note):
    formula: str
    objective: str


class ConstantWithoutFormula(Note):
    name: str


class ConstantsWithoutEyes(Note):
    unknown: list[str]  # lenses or biometers that have eyes and no entry
    absent: list[str]  # those that have an entry and no eyes


class ConstantsNameNoLens(Finding):
    lenses: list[str]


class LeadNotRun(Finding):
    formula: str
    instead: str | None


class NoConstantsInUse(Finding):
    formula: str
    groups: list[dict[str, str]]


class ConstantUsedHasNoOwner(Note):
    pass


class NothingToWatch(Finding):
    alarm: Literal["change", "drift", "stale"]


class ChangeAlarm(Finding):
    group: dict[str, str]
    formula: str
    dioptres: float | None  # the offset, where no new constant can be given


class DriftAlarm(Finding):
    group: dict[str, str]
    dioptres: float
    since: datetime.date


class FaultsAlarm(Finding):
    share: float
    limit: float


class OldExportAlarm(Finding):
    last_surgery: datetime.date
    days: int


class SameExportAlarm(Finding):
    rows: int


class NewLensAlarm(Finding):
    lens: str
