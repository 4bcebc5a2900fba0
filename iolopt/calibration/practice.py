"""What a clinic uses for one group: which formula leads, with which constants, and what its columns are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iolopt.calibration.calculator_check import CalculatorCheck, cause_of, check_calculator, identified, named_in
from iolopt.calibration.in_use import Constants, Record, Stated, impossible_records, stated_for
from iolopt.cohort.groups import Group
from iolopt.findings import Finding
from iolopt.formulas import FORMULAS
from iolopt.formulas.formula import Constant, Formula, LensFormula
from iolopt.settings import Settings
from iolopt.settings.clinic import CalculatorSettings


@dataclass(frozen=True)
class Practice:
    stated: Stated
    lead: str | None  # a formula's name or a column's header
    today: dict[str, Constants]  # by formula
    checks: list[CalculatorCheck]
    undisclosed: list[str]  # the columns that are none of our formulas
    faults: list[Finding]  # in constant_used, where one of our formulas leads
    # On this biometer, with any lens: a mismatch that another constant does not explain.
    unexplained: Sequence[CalculatorCheck] = ()

    def spoilers(self, formula: str) -> list[Finding]:
        """What shows that a constant would be wrong in the clinic's calculator. A misread cornea spoils all."""
        spoiling = [
            check for check in self.unexplained if check.formula == formula or cause_of(check) == "keratometer index"
        ]
        return [*([check for check in spoiling if check in self.checks] or spoiling[:1])]


def find_practice(group: Group, formulas: Sequence[Formula], settings: Settings) -> Practice:
    stated, eyes = stated_for(group, settings), group.eyes
    has_record = not np.isnan(eyes.constant_used).all()
    lead = _lead([formula.name for formula in formulas], stated, has_record, settings)
    today = {formula.name: stated.current[formula.name] for formula in formulas if formula.name in stated.current}
    record, faults = None, list[Finding]()
    leading = next((formula for formula in formulas if formula.name == lead), None)
    if has_record and leading and (constant := _recorded_constant(leading, stated)):
        record = Record.of(constant, eyes)
        faults += [*impossible_records(constant, eyes), *stated.not_entered(leading.name, eyes, record)]
        if leading.name not in today and (newest := record.newest(eyes)):
            today[leading.name] = newest

    def checks_of(header: str) -> list[CalculatorCheck]:
        """Of each formula in use that may have made this column: by the configuration, its header, or its numbers."""
        named = header if header in FORMULAS else settings.calculators.get(header, CalculatorSettings()).formula
        if header in stated.current and header not in FORMULAS:
            return []
        found = []
        for formula in formulas:
            if isinstance(formula, LensFormula) and formula.name in today and named in (None, formula.name):
                own, made_with = today[formula.name], stated.made_with.get(header, {})
                otherwise = own | made_with if made_with.keys() <= own.keys() else own
                by_eye = stated.by_eye(formula.name, eyes, own, record if formula is leading else None, otherwise)
                check = check_calculator(header, formula, eyes, by_eye)
                if check and (named or named_in(header, formula) or identified(check)):
                    found.append(check)
        return found

    candidates = {header: checks_of(header) for header in settings.predictions}
    checks = [min(own, key=lambda check: check.differing) for own in candidates.values() if own]
    undisclosed = [header for header, own in candidates.items() if not own and header not in today]
    # A leading column that turns out to be one of our formulas hands the lead to that formula.
    lead = next((check.formula for check in checks if check.column == lead), lead)
    return Practice(stated, lead, today, checks, undisclosed, faults)


def intended_lead(stated: Stated, settings: Settings) -> str | None:
    """The one that the clinic says it uses, or else the first that it gave constants for."""
    return settings.advice.formula or next(iter(stated.current | stated.made_with), None)


def _lead(names: Sequence[str], stated: Stated, has_record: bool, settings: Settings) -> str | None:
    running = [*names, *settings.predictions]
    if given := [name for name in (settings.advice.formula, *stated.current, *stated.made_with) if name in running]:
        return given[0]
    if len(settings.predictions) == 1:
        return settings.predictions[0]
    return names[0] if has_record and len(names) == 1 else None


def _recorded_constant(formula: Formula, stated: Stated) -> Constant | None:
    """The constant that `constant_used` can be. For a triplet, the others must come from the configuration."""
    if formula.shift is None or (len(formula.constants) > 1 and formula.name not in stated.current):
        return None
    return formula.constants[formula.constant_names.index(formula.shift)]
