"""What a clinic uses for one group: which formula leads, with which constants, and what its columns are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iolopt.calibration.calculator_check import CalculatorCheck, check_calculator, identified, named_in
from iolopt.calibration.fit import Fit
from iolopt.calibration.in_use import InUse, in_use, lens_settings
from iolopt.cohort.load import Group
from iolopt.formulas.formula import Formula, LensFormula
from iolopt.settings import Settings
from iolopt.settings.clinic import CalculatorSettings, LensSettings


@dataclass(frozen=True)
class Practice:
    lens: LensSettings
    lead: str | None  # a formula's name or a column's header
    in_use: dict[str, InUse]  # by formula
    checks: dict[str, list[CalculatorCheck]]  # by formula
    undisclosed: dict[str, bool]  # by header: whether `constant_used` holds that calculator's constant

    @property
    def wrong_index(self) -> list[str]:
        """What shows that the corneas were misread, which spoils every formula."""
        return [check.sentence for own in self.checks.values() for check in own if check.cause == "keratometer index"]

    @property
    def constants_have_changed(self) -> bool:
        """Whether some formula's lenses were chosen with other constants than today's."""
        recorded = any(
            (own.by_eye[name] != value).any() for own in self.in_use.values() for name, value in own.today.items()
        )
        return recorded or any(check.cause == "another constant" for own in self.checks.values() for check in own)


def find_practice(group: Group, fits: Sequence[Fit[Formula]], settings: Settings) -> Practice:
    lens = lens_settings(group, settings)
    names = [fit.formula.name for fit in fits]
    has_record = not np.isnan(group.eyes.constant_used).all()
    lead = _lead(names, lens, has_record, settings)
    used = {}
    for fit in fits:
        recorded = _recorded_constant(fit, lens) if has_record and fit.formula.name == lead else None
        if constants := in_use(fit.formula.name, fit.eyes, lens, recorded):
            used[fit.formula.name] = constants

    checks: dict[str, list[CalculatorCheck]] = {name: [] for name in names}
    undisclosed = {}
    for header in settings.predictions:
        if ours := _own_formula(header, fits, used, lens, settings):
            checks[ours[0]].append(ours[1])
        else:
            undisclosed[header] = has_record and _shares_the_record(header, lead, lens)
    return Practice(lens, lead, used, checks, undisclosed)


def _shares_the_record(header: str, lead: str | None, lens: LensSettings) -> bool:
    """`constant_used` is the leading formula's, and that of any column with no constant or the very same one."""
    return header == lead or lens.current.get(header) in (None, lens.current.get(lead or ""))


def _lead(names: Sequence[str], lens: LensSettings, has_record: bool, settings: Settings) -> str | None:
    """The one that the clinic says it uses, or else the first that it gave constants for."""
    running = [*names, *settings.predictions]
    if settings.advice.formula in running:
        return settings.advice.formula
    if given := [name for name in lens.current if name in running]:
        return given[0]
    if len(settings.predictions) == 1:
        return settings.predictions[0]
    return names[0] if has_record and len(names) == 1 else None


def _recorded_constant(fit: Fit[Formula], lens: LensSettings) -> str | None:
    """The constant that `constant_used` can be. For a triplet, the others must come from the configuration."""
    formula, values = fit.formula, fit.eyes.constant_used
    if formula.shift is None or (len(formula.constants) > 1 and formula.name not in lens.current):
        return None
    shift = formula.constants[formula.constant_names.index(formula.shift)]
    return None if ((values < shift.low) | (values > shift.high)).any() else shift.name


def _own_formula(
    header: str, fits: Sequence[Fit[Formula]], used: dict[str, InUse], lens: LensSettings, settings: Settings
) -> tuple[str, CalculatorCheck] | None:
    """Which of the formulas in use made this column: by the configuration, its header, or its numbers."""
    stated = settings.calculators.get(header, CalculatorSettings()).formula
    if header in lens.current:
        return None
    found = []
    for fit in fits:
        formula = fit.formula
        if isinstance(formula, LensFormula) and formula.name in used and stated in (None, formula.name):
            check = check_calculator(header, formula, fit.eyes, used[formula.name])
            if check and (stated or named_in(header, formula) or identified(check)):
                found.append((formula.name, check))
    return min(found, key=lambda pair: pair[1].differing, default=None)
