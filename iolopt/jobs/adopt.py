"""Recording that a sheet's new constants were entered."""

import datetime
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from iolopt.audience import option
from iolopt.calibration.in_use import Constants, stated_for
from iolopt.cohort.groups import Group
from iolopt.errors import InputError, suggestion
from iolopt.eyes import EQUIPMENT, Eyes
from iolopt.formulas import FORMULAS
from iolopt.intake.ledger import BY_REQUEST
from iolopt.names import listed_name, name_key
from iolopt.settings import Settings
from iolopt.settings.clinic import ANY_LENS
from iolopt.settings.editing import Changes, merged
from iolopt.settings.resolve import resolve_settings
from iolopt.wording.phrases import constants_text, group_title

RERUN = "Run 'iolopt optimise' again, and adopt from its sheet."


@dataclass(frozen=True)
class WrittenRow:
    group: dict[str, str]
    formula: str
    advice: str | None
    now: Constants | None
    enter: Constants | None
    not_before: datetime.date | None


@dataclass(frozen=True)
class WrittenGroup:
    group: dict[str, str]


@dataclass(frozen=True)
class WrittenSettings:
    until: str | None


@dataclass(frozen=True)
class WrittenCause:
    cause: str


@dataclass(frozen=True)
class WrittenData:
    excluded: list[WrittenCause]


@dataclass(frozen=True)
class WrittenSheet:
    settings: WrittenSettings
    data: WrittenData
    date: datetime.date
    configuration: str | None
    sheet: list[WrittenRow]
    cohort: list[WrittenGroup]


@dataclass(frozen=True)
class Adoption:
    changes: Changes
    recorded: list[WrittenRow]
    already: list[WrittenRow]
    narrowed: bool  # options left eyes out of the sheet's run


def read_sheet(path: Path) -> WrittenSheet:
    """From an optimisation's report.json."""
    try:
        content = json.loads(path.read_bytes())
        if content["command"] != "optimise":
            raise InputError(f"{path} is not from 'iolopt optimise', and has no constants sheet.")
        return TypeAdapter(WrittenSheet).validate_python(content)
    except OSError:
        raise InputError(f"There is no {path}, so that run's sheet cannot be read. {RERUN}") from None
    except (ValueError, TypeError, KeyError, RecursionError, ValidationError):
        raise InputError(f"{path} is damaged, or from a release that made no sheet. {RERUN}") from None


def adoption(sheet: WrittenSheet, written: Changes, lenses: Sequence[str], day: datetime.date) -> Adoption:
    """What to change in the configuration that holds `written`."""
    requested = any(row.cause == BY_REQUEST for row in sheet.data.excluded)
    narrowed = bool(sheet.settings.until and "until" not in written) or (requested and "exclude" not in written)
    settings, changes, recorded, already = resolve_settings(written), dict[str, Any](), [], []
    if day > datetime.date.today():
        raise InputError(f"{day} is yet to come. Adopt the constants on the day that they are entered, or after it.")
    several_biometers = len({own.group.get("biometer") for own in sheet.cohort}) > 1
    for row in _chosen(sheet, lenses, settings):
        eyes = Eyes.of(1, labels={name: np.array([value], dtype=object) for name, value in row.group.items()})
        stated = stated_for(Group(row.group, eyes), settings)
        current, history = stated.current.get(row.formula), stated.history(row.formula)
        if current == row.enter:
            already.append(row)
            continue
        if current not in (None, row.now):
            raise InputError(
                f"The sheet starts from {constants_text(row.formula, row.now or {}, 2)} for {group_title(row.group)}, "
                f"and the configuration has {constants_text(row.formula, current or {}, 2)}. {RERUN}"
            )
        if row.not_before and day < row.not_before:
            raise InputError(
                f"The sheet rests on predictions for {group_title(row.group)} that were made with the old constant "
                f"until {row.not_before:%Y-%m} or later, so it cannot have changed on {day}. Check {option('date')}."
            )
        dated = {
            date: own[row.formula]
            for date, own in (history.used_before if history else {}).items()
            if row.formula in own
        }
        if later := [date for date in dated if date > day]:
            raise InputError(f"{group_title(row.group)} has a change on {max(later)}. Give a later {option('date')}.")
        # After a second change on one day, no lens was chosen with the constants between.
        earlier = {str(date): {row.formula: own} for date, own in ({day: row.now} | dated).items()}
        entry: dict[str, Any] = {"current": {row.formula: row.enter}, "used_before": dict(sorted(earlier.items()))}
        for key in reversed(_place(row, settings, several_biometers)):
            entry = {key: entry}
        changes = merged(changes, entry)
        recorded.append(row)
    return Adoption(merged(_context(recorded, settings), changes), recorded, already, narrowed)


def _chosen(sheet: WrittenSheet, lenses: Sequence[str], settings: Settings) -> list[WrittenRow]:
    if not sheet.sheet:
        raise InputError("The last run gave no advice, since it knew no constants in use. 'iolopt init' asks for them.")
    rows, aliases = sheet.sheet, {name: own.aliases for name, own in settings.lenses.items()}
    if others := [column for column in rows[0].group if column not in EQUIPMENT]:
        raise InputError(
            f"The last sheet goes by {others[0]}, and constants are recorded by lens and biometer. {RERUN}"
        )
    on_sheet = {name_key(row.group["lens"]): row.group["lens"] for row in rows if "lens" in row.group}
    keys = [name_key(listed_name(lens, aliases) or lens) for lens in lenses]
    for lens, key in zip(lenses, keys, strict=True):
        if key not in on_sheet:
            raise InputError(f"The last sheet has no lens '{lens}'. {suggestion(lens, on_sheet.values())}")
        if not any(row.advice == "change" and name_key(row.group["lens"]) == key for row in rows):
            raise InputError(f"The last sheet does not say to change {lens}, so there is nothing to record.")
    return [row for row in rows if row.advice == "change" and (not keys or name_key(row.group["lens"]) in keys)]


def _place(row: WrittenRow, settings: Settings, several_biometers: bool) -> list[str]:
    """The keys of the section that holds for this row's eyes, and for no others on the sheet."""
    lens = _listed(row.group.get("lens"), settings.lenses)
    on_biometers = settings.lenses[lens].biometers if lens in settings.lenses else {}
    aliases = {name: own.aliases for name, own in settings.biometers.items()}
    biometer = _listed(row.group.get("biometer"), on_biometers, aliases)
    if biometer and (several_biometers or biometer in on_biometers):
        return ["lenses", lens or ANY_LENS, "biometers", biometer]
    return ["lenses", lens] if lens and row.formula not in settings.current else []


def _listed(
    name: str | None, entries: Mapping[str, Any], aliases: Mapping[str, Sequence[str]] | None = None
) -> str | None:
    """As the configuration spells it. A file that names none takes the configuration's only one."""
    if name is None:
        return next(iter(entries)) if len(entries) == 1 else None
    return next((own for own in entries if name_key(listed_name(own, aliases or {}) or own) == name_key(name)), name)


def _context(rows: Sequence[WrittenRow], settings: Settings) -> Changes:
    """A column's constant counts only if the column is read."""
    unread = [row.formula for row in rows if row.formula not in (*FORMULAS, *settings.predictions)]
    return {"predictions": list(dict.fromkeys([*settings.predictions, *unread]))} if unread else {}
