"""The eyes of a run, in groups that share constants, and the formulas that they allow."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from iolopt.audience import option
from iolopt.cohort.groups import Group, split_into_groups
from iolopt.cohort.order import in_own_order
from iolopt.cohort.screening import Judgement, gross_errors, judgements
from iolopt.cohort.switched_sides import switched_sides
from iolopt.cohort.whole_file import check_whole_file
from iolopt.errors import InputError
from iolopt.eyes import EQUIPMENT, Eyes
from iolopt.findings.data import GrossErrorsKept
from iolopt.findings.run import BackRadiiAssumed, FormulaNotRun, NoFormulaCanRun, OneLensAssumed
from iolopt.formulas import DEFAULT_FORMULAS, formula_named
from iolopt.formulas.formula import Formula, LensFormula
from iolopt.formulas.partly_fixed import with_fixed
from iolopt.intake.interview import interview
from iolopt.intake.ledger import GROSS_ERROR, MISSING, Ledger
from iolopt.intake.read import Data, no_usable_row, read_eyes
from iolopt.settings import Settings
from iolopt.wording.phrases import measures_text
from iolopt.wording.run import unmet_needs

SURGERY = ("al", "r", "iol_power", "seq")

AnyFormula = TypeVar("AnyFormula", bound=Formula)


@dataclass(frozen=True, eq=False)
class Cohort(Generic[AnyFormula]):
    eyes: Eyes  # in the order of the files
    groups: list[Group]  # in an order that owes nothing to that
    formulas: list[AnyFormula]
    ledger: Ledger
    before_screening: Eyes  # with the gross errors still in


def load_cohort(
    data: Data,
    settings: Settings,
    own_formulas: Sequence[AnyFormula] = (),
    needs: Sequence[str] = SURGERY,
    ledger: Ledger | None = None,
    may_lack: Collection[str] = (),
) -> Cohort[AnyFormula | LensFormula]:
    """Read past surgeries. Eyes that lack a measure in `needs` are left out of everything."""

    def read(answered: Settings, account: Ledger) -> Cohort[AnyFormula | LensFormula]:
        return form_cohort(*read_eyes(data, answered, needs, account, may_lack), answered, own_formulas)

    return interview(read, settings, ledger or Ledger())


def form_cohort(
    read: Eyes, ledger: Ledger, settings: Settings, own_formulas: Sequence[AnyFormula] = ()
) -> Cohort[AnyFormula | LensFormula]:
    eyes = _screened(read, settings, ledger)
    formulas = choose_formulas(eyes, settings, ledger, own_formulas)
    list_incomplete_eyes(eyes, formulas, ledger)
    if "lens" not in eyes.labels:
        ledger.note(OneLensAssumed())
    groups = split_into_groups(in_own_order(eyes), settings)
    if any(formula.cornea for formula in formulas) and any(_mixes_back_radii(group.eyes) for group in groups):
        ledger.note(BackRadiiAssumed())
    return Cohort(eyes, groups, formulas, ledger, read)


def choose_formulas(
    eyes: Eyes, settings: Settings, ledger: Ledger, own_formulas: Sequence[AnyFormula] = ()
) -> list[AnyFormula | LensFormula]:
    """Those that were asked for or, by default, every one that the columns allow."""
    chosen: list[AnyFormula | LensFormula] = [
        *(with_fixed(formula_named(name), settings.fixed) for name in dict.fromkeys(settings.formulas)),
        *own_formulas,
    ]
    for formula in chosen:
        if not eyes.has(formula.needs).any():
            lack = unmet_needs(_not_run(formula, eyes))
            raise InputError(f"{lack} Add the column, or choose another with {option('formulas')}.")
    if chosen:
        return chosen
    chosen += [with_fixed(formula, settings.fixed) for formula in DEFAULT_FORMULAS if eyes.has(formula.needs).any()]
    if chosen:
        ledger.findings += [_not_run(other, eyes) for other in DEFAULT_FORMULAS if not eyes.has(other.needs).any()]
    else:
        ledger.note(NoFormulaCanRun(missing=["al", "r"]))
    return chosen


def list_incomplete_eyes(eyes: Eyes, formulas: Sequence[Formula], ledger: Ledger) -> None:
    """An eye that lacks a measure leaves only the formulas that need it."""
    needs = dict.fromkeys(name for formula in formulas for name in formula.needs)
    missing = {name: ~eyes.has([name]) for name in needs}
    for position in np.flatnonzero(~eyes.has(needs)).tolist():
        lacking = [name for name in needs if missing[name][position]]
        left = [formula.name for formula in formulas if set(formula.needs) & set(lacking)]
        reason = f"{measures_text(lacking)} {'is' if len(lacking) == 1 else 'are'} missing"
        ledger.exclude(eyes, position, MISSING, reason, left if len(left) < len(formulas) else None)


def _screened(eyes: Eyes, settings: Settings, ledger: Ledger) -> Eyes:
    """Screening keeps lenses and biometers apart and uses every formula, so no option changes who leaves."""
    from_table = bool(ledger.columns)
    if settings.keep_gross_errors and not from_table:
        return eyes
    group = eyes.label_codes(EQUIPMENT)
    judged: Iterable[Judgement] = judgements(eyes, group)
    if from_table:
        judged = list(judged)
        check_whole_file(eyes, group, judged, settings)
        if switched := switched_sides(eyes, judged):
            ledger.note(switched)
    gross, reasons = gross_errors(eyes, judged)
    if not len(gross):
        return eyes
    if settings.keep_gross_errors:
        ledger.note(GrossErrorsKept(rows=eyes.row[gross].tolist()))
        return eyes
    ledger.exclude_each(eyes, gross, GROSS_ERROR, reasons)
    if len(gross) == len(eyes):
        raise no_usable_row(ledger)
    return eyes.take(np.delete(np.arange(len(eyes)), gross))


def _mixes_back_radii(eyes: Eyes) -> bool:
    return 0 < int(eyes.has(["r_back"]).sum()) < len(eyes)


def _not_run(formula: Formula, eyes: Eyes) -> FormulaNotRun:
    absent = [name for name in formula.needs if not eyes.has([name]).any()]
    return FormulaNotRun(formula=formula.name, missing=absent or list(formula.needs))
