"""Constants for new eyes, with the eyes that they may be used for: given, or from an earlier report."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from iolopt.analyses.cohort import Group, group_title
from iolopt.analyses.current import current_constants
from iolopt.analyses.describe import Ranges
from iolopt.errors import InputError
from iolopt.formulas import FORMULAS, formula_named
from iolopt.formulas.cornea import Cornea
from iolopt.formulas.formula import LensFormula
from iolopt.names import name_key
from iolopt.settings import Settings


@dataclass(frozen=True)
class StoredResult:
    """The part of a report's result that prediction needs."""

    group: dict[str, str]
    formula: str
    constants: dict[str, float] | None
    rounded: dict[str, float] | None
    flags: list[str]
    lenses: list[str]
    ranges: Ranges
    cornea: Cornea | None
    sum_of_segments: bool


@dataclass(frozen=True)
class StoredReport:
    format_version: Literal[1]
    command: Literal["optimise"]
    results: list[StoredResult]


@dataclass(frozen=True)
class Calculator:
    formula: LensFormula
    constants: dict[str, float]
    ranges: Ranges = field(default_factory=dict)
    needs_back_radii: bool = False


# For each formula's name: how to calculate, or why a group's eyes cannot be.
Choices = dict[str, Calculator | str]


def given_calculators(group: Group, settings: Settings) -> Choices:
    given = current_constants(group, settings)
    choices: Choices = {}
    for name in settings.formulas or given:
        formula = formula_named(name)
        if name in given:
            choices[name] = Calculator(replace(formula, cornea=formula.cornea and settings.castrop), given[name])
        else:
            choices[name] = f"no {formula.title} constants were given for {group_title(group.labels)}"
    return choices


def read_report(source: Path | dict[str, Any]) -> list[StoredResult]:
    from pydantic import TypeAdapter, ValidationError

    adapter = TypeAdapter(StoredReport)
    try:
        report = (
            adapter.validate_json(source.read_bytes()) if isinstance(source, Path) else adapter.validate_python(source)
        )
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the file"
        raise InputError(
            f"{source} is not a report of 'iolopt optimise' that this release can read ({where}: "
            f"{problem['msg']}). Use the report.json of such a run."
        ) from None
    return [result for result in report.results if result.formula in FORMULAS]


def stored_calculators(group: Group, stored: Sequence[StoredResult], settings: Settings) -> Choices:
    names = settings.formulas or dict.fromkeys(result.formula for result in stored)
    return {name: _stored_calculator(group, [result for result in stored if result.formula == name]) for name in names}


def _stored_calculator(group: Group, stored: list[StoredResult]) -> Calculator | str:
    matches = [result for result in stored if _fits(result, group)]
    title = group_title(group.labels)
    if not matches:
        return f"the report has no constants for {title}"
    if len(matches) > 1:
        unknown = [column for column in matches[0].group if len({match.group[column] for match in matches}) > 1]
        raise InputError(
            f"The report has constants for each {' and '.join(unknown)}, and the new eyes do not say which is "
            f"theirs. Add the column {' and '.join(unknown)}."
        )
    (result,) = matches
    formula = replace(formula_named(result.formula), cornea=result.cornea)
    if result.constants is None or result.rounded is None:
        return f"the report's fit for {title} is not to be used. {' '.join(result.flags)}".rstrip(".")
    if formula.cornea and (group.eyes.sum_of_segments != result.sum_of_segments).any():
        return "the fit used another kind of axial length; check 'sum_of_segments' in the configuration"
    measured = result.cornea is not None and result.cornea.back_ratio == "measured"
    return Calculator(formula, result.constants, result.ranges, measured)


def _fits(result: StoredResult, group: Group) -> bool:
    """A label that only one side has cannot disagree."""
    allowed = {column: [value] for column, value in result.group.items()}
    if result.lenses:
        allowed["lens"] = result.lenses
    shared = allowed.keys() & group.labels.keys()
    return all(name_key(group.labels[column]) in map(name_key, allowed[column]) for column in shared)
