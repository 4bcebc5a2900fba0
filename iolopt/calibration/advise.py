"""From a fit to the constants to enter and the advice, in the same way for our formulas and for undisclosed ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from iolopt.arrays import Floats
from iolopt.calibration.calculator_check import cause_of
from iolopt.calibration.calibration import Calibration
from iolopt.calibration.drift import Drift
from iolopt.calibration.fit import FEWEST_EYES, Fit, fit_group
from iolopt.calibration.practice import Practice
from iolopt.calibration.recommendation import Recommendation, bend, recommend
from iolopt.calibration.verdict import for_few_eyes, keep_or_change, reasons_to_withhold
from iolopt.cohort.groups import Group
from iolopt.findings import Finding, Note, distinct
from iolopt.findings.calibration import (
    BlankLens,
    CalculatorDiffers,
    CalculatorMatches,
    ConstantsShared,
    NearZeroPower,
    OneConstantForm,
    UnusualLengths,
)
from iolopt.findings.verdict import Verdict
from iolopt.formulas.formula import Formula
from iolopt.settings import Settings


@dataclass(frozen=True, eq=False)
class Situation:
    """What holds for every formula of a group."""

    group: Group
    recent: Group  # the eyes since a drift, or else the same
    drift: Drift | None
    practice: Practice
    out_of_use: list[Finding]
    shares_lens: bool  # another biometer in use has the same lens
    settings: Settings

    def findings(self, recommended: Recommendation | None) -> list[Finding]:
        found: list[Finding] = [self.drift.finding()] if self.drift and self.drift.found else []
        if recommended and recommended.lengths:
            found.append(UnusualLengths(shortest=recommended.lengths[0], longest=recommended.lengths[1]))
        return found

    def notes(self, name: str, verdict: Verdict | None) -> list[Note]:
        labels = self.group.labels
        if (
            verdict
            and verdict.advice == "change"
            and self.shares_lens
            and not self.practice.stated.for_this_biometer(name)
        ):
            return [ConstantsShared(lens=labels.get("lens"), biometer=labels["biometer"])]
        return []

    def judge(
        self, basis: Fit[Formula], today: Floats, held_out: Floats | None, bent: float, objections: Sequence[Finding]
    ) -> tuple[Verdict, list[Finding]]:
        """The verdict, and what it found. `objections` are reasons to withhold it beside the fit's own doubts."""
        # A weak lens's offset is the formula's and not the constant's, and a blank lens has no constant.
        no_constant = any(isinstance(doubt, NearZeroPower | BlankLens) for doubt in basis.doubts)
        if objections or self.out_of_use or no_constant:
            return Verdict(advice="withheld"), []
        if len(basis.eyes) < FEWEST_EYES:
            return for_few_eyes(basis.eyes, basis.problem.errors(today), self.settings)
        if held_out is None:
            return Verdict(advice="withheld"), []
        return keep_or_change(basis.eyes, basis.problem.errors(today), held_out, bent, self.settings)


def calibrate_formula(fit: Fit[Formula], situation: Situation) -> Calibration:
    formula, practice, settings = fit.formula, situation.practice, situation.settings
    basis = fit if situation.recent is situation.group else fit_group(situation.recent, formula, settings, settled=True)
    today, leads = practice.today.get(formula.name), formula.name == practice.lead
    held = formula.vector(today) if today else formula.start
    checks = [check for check in practice.checks if check.formula == formula.name]
    mismatches = [*(check for check in checks if isinstance(check, CalculatorDiffers)), *practice.wrong_index]
    # With the wrong cornea or formula, the fitted constant would be wrong in the clinic's calculator too.
    transfers = not practice.wrong_index and all(cause_of(check) in (None, "another constant") for check in checks)
    recommended, held_out = recommend(basis, held, settings) if transfers and not basis.doubts else (None, None)

    objections = distinct([*mismatches, *reasons_to_withhold(basis.eyes, settings)])
    verdict, judged = None, list[Finding]()
    if today:
        bent = bend(basis, held, formula.vector(recommended.constants)) if recommended else 0.0
        verdict, judged = situation.judge(basis, held, held_out, bent, objections)
    reasons = situation.out_of_use or [*judged, *basis.doubts, *objections]
    found = [*situation.out_of_use, *judged, *situation.findings(recommended), *fit.doubts, *basis.doubts, *objections]
    return Calibration(
        fit=fit,
        basis=basis,
        drift=situation.drift,
        leads=leads,
        today=today,
        recommended=recommended,
        verdict=verdict,
        reasons=reasons if verdict and verdict.advice == "withheld" else [],
        findings=distinct([*found, *(practice.faults if leads else ())]),
        notes=[
            *(check for check in checks if isinstance(check, CalculatorMatches)),
            *formula.notes(fit.eyes),
            *_form(formula, recommended),
            *situation.notes(formula.name, verdict),
        ],
        checks=checks,
    )


def _form(formula: Formula, recommended: Recommendation | None) -> list[Note]:
    if not recommended or recommended.form != "one constant":
        return []
    simple, whole = (recommended.held_out_rms[form] for form in ("one constant", "all constants"))
    return [OneConstantForm(constant=formula.shift or "", rms=simple, triplet_rms=whole)]
