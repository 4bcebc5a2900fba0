"""What every job's result has in common."""

import datetime
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import TYPE_CHECKING, Any

from iolopt.calibration.calibration import Calibration
from iolopt.findings import Finding, Note
from iolopt.in_parts import InParts
from iolopt.intake.ledger import Ledger
from iolopt.plain import DETAIL, plain
from iolopt.settings import Settings
from iolopt.settings.alarms import AlarmName
from iolopt.version import __version__
from iolopt.wording import sentences

if TYPE_CHECKING:
    import pandas as pd

# Jupyter asks the result itself, so this one view is reached from below.
NOTEBOOK_VIEWS = "iolopt.report.notebook"


@dataclass(frozen=True)
class Alarm:
    name: AlarmName
    message: str


@dataclass(kw_only=True)
class Account(Ledger):
    """A finished ledger, with its findings in words."""

    notes: list[str]
    warnings: list[str]  # those that need attention

    @classmethod
    def of(cls, ledger: Ledger) -> "Account":
        notes = sentences(finding for finding in ledger.findings if isinstance(finding, Note))
        warnings = sentences(finding for finding in ledger.findings if not isinstance(finding, Note))
        return cls(**{own.name: getattr(ledger, own.name) for own in fields(Ledger)}, notes=notes, warnings=warnings)


@dataclass(frozen=True, kw_only=True)
class Report:
    format_version: int = 1
    command: str
    version: str = __version__
    date: datetime.date = field(default_factory=datetime.date.today)
    configuration: str | None = None  # the file that the command line took
    alarms: list[Alarm] = field(default_factory=list)
    findings: list[Finding] = field(init=False, repr=False)  # about the whole run
    data: Account = field(repr=False)
    settings: Settings = field(repr=False)
    calibrations: list[Calibration] = field(default_factory=list, metadata=DETAIL, repr=False, compare=False)

    def __init_subclass__(cls) -> None:
        # A dataclass would write its own, of every field.
        cls.__repr__ = Report.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        lists = {own.name: getattr(self, own.name) for own in fields(self) if own.metadata != DETAIL}
        sizes = [
            f"{name}: {len(items)}" for name, items in lists.items() if isinstance(items, list | InParts) and items
        ]
        return f"<{type(self).__name__} of {self.data.used} eyes; {', '.join(sizes)}>"

    def __post_init__(self) -> None:
        object.__setattr__(self, "findings", self.data.findings)

    def to_dict(self) -> dict[str, Any]:
        """The content of report.json."""
        return plain(self)

    def tables(self) -> dict[str, "pd.DataFrame"]:
        """Every table of the views, by the name of its CSV file, or else by its title."""
        return import_module(NOTEBOOK_VIEWS).frames(self)

    def _repr_html_(self) -> str:
        return import_module(NOTEBOOK_VIEWS).answer_html(self)
