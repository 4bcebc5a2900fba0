"""The calibration of a formula that we can calculate."""

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.borrow import Projection, propose_borrowed
from iolopt.calibration.calibration import Calibration
from iolopt.calibration.fit import FEWEST_EYES, Fit, fit_group
from iolopt.calibration.own_fit import propose_own
from iolopt.calibration.recommendation import Proposal
from iolopt.calibration.situation import Situation
from iolopt.calibration.verdict import reasons_to_withhold
from iolopt.cohort.groups import Group
from iolopt.cohort.screening import USUAL_REFRACTION
from iolopt.findings import Finding, distinct
from iolopt.findings.calibration import CalculatorDiffers, CalculatorMatches, ImplausibleCurrent
from iolopt.formulas.formula import Formula
from iolopt.stats.metrics import median

FARTHEST_FROM_TARGET = 2.0  # D


def calibrate_formula(fit: Fit[Formula], situation: Situation, projection: Projection | None) -> Calibration:
    """Without a `projection` the constants to enter come from the group's own eyes."""
    formula, practice, settings, group = fit.formula, situation.practice, situation.settings, situation.group
    basis = fit
    if not situation.counted.all():
        basis = fit_group(Group(group.labels, group.eyes.take(situation.counted)), formula, settings, settled=True)
    today, leads = practice.today.get(formula.name), formula.name == practice.lead
    held = formula.vector(today) if today else formula.start
    checks = [check for check in practice.checks if check.formula == formula.name]
    # With the wrong cornea or formula, the fitted constant would be wrong in the clinic's calculator too.
    spoilers = situation.spoilers(formula.name)

    proposal: Proposal | None = None
    if projection and not spoilers and not (basis.doubts and len(basis.eyes) >= FEWEST_EYES):
        proposal = propose_borrowed(projection, formula, len(basis.eyes), settings)
    if not (proposal or spoilers or basis.doubts):
        proposal = propose_own(basis, held, settings)

    mismatches = [check for check in checks if isinstance(check, CalculatorDiffers)]
    objections = distinct([*mismatches, *spoilers, *reasons_to_withhold(basis.eyes, settings)])
    verdict, judged = situation.judge(basis, held, proposal, objections) if today else (None, list[Finding]())
    reasons = situation.out_of_use or [*judged, *situation.doubts([basis], proposal), *objections]
    found = [
        *situation.out_of_use,
        *judged,
        *situation.doubts([basis, fit], proposal),
        *objections,
        *situation.findings(proposal),
    ]
    return Calibration(
        fit=fit,
        basis=basis,
        scope=proposal.fit if proposal else basis,
        holds=situation.holds,
        drift=situation.drift,
        leads=leads,
        today=today,
        recommended=proposal.recommended if proposal else None,
        verdict=verdict,
        reasons=reasons if verdict and verdict.advice == "withheld" else [],
        findings=distinct([*found, *(practice.faults if leads else ()), *(_implausible(fit, held) if today else ())]),
        notes=[
            *(check for check in checks if isinstance(check, CalculatorMatches)),
            *formula.notes(fit.eyes),
            *situation.notes(proposal),
        ],
        checks=checks,
    )


def _implausible(fit: Fit[Formula], today: Floats) -> list[Finding]:
    """Whatever constants chose the lenses, they predicted about the target."""
    if fit.doubts:
        return []
    predicted = fit.eyes.seq - fit.problem.errors(today)
    far = abs(median(predicted - np.nan_to_num(fit.eyes.target, nan=USUAL_REFRACTION))) > FARTHEST_FROM_TARGET
    return (
        [ImplausibleCurrent(dioptres=float(median(predicted)))]
        if far and abs(median(fit.eyes.seq - predicted)) > 1
        else []
    )
