"""An estimate of the constant of a formula that we cannot calculate, from its predictions alone.

The predictions tell how far the constant that made them was off. Today's constant does not tell which one that was.
"""

from dataclasses import replace

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.advise import Situation
from iolopt.calibration.calibration import Calibration, Shift, Undisclosed
from iolopt.calibration.drift import likeliest_step
from iolopt.calibration.fit import Fit, fit_group
from iolopt.calibration.in_use import WEEKS_TO_SURGERY, Record, impossible_records
from iolopt.calibration.recommendation import recommend
from iolopt.calibration.verdict import reasons_to_withhold
from iolopt.cohort.groups import Group
from iolopt.cohort.robust_fit import robust_sd
from iolopt.cohort.screening import LIMIT_IN_SDS, SMALLEST_LIMIT
from iolopt.eyes import Eyes
from iolopt.findings import Finding, Note
from iolopt.findings import calibration as found
from iolopt.formulas.anchored import anchored_formula, column_constant
from iolopt.formulas.formula import Constant, Formula
from iolopt.settings.clinic import CalculatorSettings
from iolopt.stats.metrics import median

# Predictions scatter little about a formula's, so a real change of constant is far beyond this.
STEP_LEVEL = 1e-4


def calibrate_column(header: str, situation: Situation, reference: Fit[Formula] | None) -> Calibration:
    """`reference` is the best fit of our own formulas."""
    practice, settings = situation.practice, situation.settings
    eyes = situation.recent.eyes.take(~np.isnan(situation.recent.eyes.predictions[header]))
    constant, usual_scale = _constant(header, situation)
    scale = settings.calculators.get(header, CalculatorSettings()).mm_per_unit or usual_scale
    origin = Origin(header, constant, eyes, situation)
    notes, questions = origin.notes(), origin.questions()
    if not questions:
        eyes = _moved(header, eyes, scale * (origin.today - origin.by_eye))
    if not settings.keep_gross_errors:
        eyes, slips = _without_slips(header, eyes)
        notes += slips
    questions = questions or _unrecorded_change(header, eyes, reference, settings.advice.threshold)

    exact = replace(settings, objective="mean", solver="auto")
    fit: Fit[Formula] = fit_group(Group(situation.group.labels, eyes), anchored_formula(header), exact)
    objections = [*reasons_to_withhold(eyes, settings), *practice.wrong_index]
    shift = None if fit.doubts or objections else _shift(fit, scale, settings.level)
    recommended, held_out = recommend(fit, np.zeros(1), exact) if shift else (None, None)
    verdict, judged = situation.judge(fit, np.zeros(1), held_out, 0.0, objections)
    general = situation.findings(recommended)
    if questions:
        verdict, recommended = replace(verdict, advice="withheld", gain=None, eyes_needed=None), None
    elif recommended and shift:
        recommended = replace(
            recommended, constants={constant.name: round(origin.today + shift.units, constant.decimals)}
        )
    if verdict.advice == "change" and not origin.record:
        notes.append(found.RecordTheChange(column=header, constant=constant.name, value=origin.today))
    reasons = [*judged, *fit.doubts, *objections, *questions]
    return Calibration(
        fit=fit,
        basis=fit,
        drift=situation.drift,
        leads=header == practice.lead,
        today=None if np.isnan(origin.today) else {constant.name: origin.today},
        recommended=recommended,
        verdict=verdict,
        reasons=(situation.out_of_use or reasons) if verdict.advice == "withheld" else [],
        findings=[*situation.out_of_use, *reasons, *general, *origin.faults],
        notes=[*notes, *situation.notes(header, verdict)],
        undisclosed=Undisclosed(constant.name, scale, shift),
    )


class Origin:
    """A column's constant today and behind each eye's prediction. NaN is not known."""

    def __init__(self, header: str, constant: Constant, eyes: Eyes, situation: Situation) -> None:
        self.header, self.name, stated = header, constant.name, situation.practice.stated
        current, self.made_with = stated.current.get(header), stated.made_with.get(header)
        self.dated, self.leads = stated.history(header) is not None, header == situation.practice.lead
        record, self.faults = Record.of(constant, eyes), list[Finding]()
        if self.leads:
            self.faults += impossible_records(constant, eyes)
            owned = not self.made_with or current not in (None, self.made_with)
        else:
            # constant_used is the leading formula's, and that of any column with the same constant or none.
            alike = (None, stated.current.get(situation.practice.lead or ""), record.newest(eyes))
            owned = not (self.dated or self.made_with) and current in alike
        self.record = record if owned and record.distinct else None
        today = current or self.made_with or (self.record.newest(eyes) if self.record else None) or {self.name: np.nan}
        unchanged = self.made_with if self.made_with == today else None
        self.today = today[self.name]
        self.by_eye: Floats = stated.by_eye(header, eyes, today, self.record, unchanged)[self.name]

    def questions(self) -> list[Finding]:
        if self.record and np.isnan(self.today):
            return [found.CurrentUnknown(column=self.header, constant=self.name)]
        if not np.isnan(self.by_eye).all() or not len(self.by_eye):
            return []
        if self.dated:
            return [found.EyesUndated(column=self.header)]
        if self.made_with:
            earlier = self.made_with[self.name]
            return [found.ChangeUndated(column=self.header, constant=self.name, made_with=earlier, current=self.today)]
        return [found.MadeWithUnknown(column=self.header, constant=self.name)]

    def notes(self) -> list[Note]:
        notes: list[Note] = []
        if self.record and not self.leads:
            notes.append(found.RecordShared())
        if 0 < (unknown := int(np.isnan(self.by_eye).sum())) < len(self.by_eye):
            notes.append(found.EyesNotCounted(eyes=unknown, weeks=WEEKS_TO_SURGERY))
        return notes


def _constant(header: str, situation: Situation) -> tuple[Constant, float]:
    """By what the settings give for the column or, if it leads, by the size of constant_used."""
    stated, recorded = situation.practice.stated, situation.group.eyes.constant_used
    if given := stated.current.get(header) or stated.made_with.get(header):
        return column_constant(*next(iter(given.items())))
    if header == situation.practice.lead and not np.isnan(recorded).all():
        return column_constant(None, float(np.nanmedian(recorded)))
    return column_constant("A")


def _moved(header: str, eyes: Eyes, mm: Floats) -> Eyes:
    """Each prediction as it would be with the lens this much deeper. An eye without a distance leaves."""
    model = anchored_formula(header).model(eyes)
    return replace(eyes, predictions={header: model.optics.refraction(model.base + mm)}).take(~np.isnan(mm))


def _without_slips(header: str, eyes: Eyes) -> tuple[Eyes, list[Note]]:
    """These eyes passed screening, so a gross miss is the column's alone, and would decide the mean."""
    if not len(eyes):
        return eyes, []
    errors = eyes.seq - eyes.predictions[header]
    errors -= median(errors)
    slips = np.abs(errors) > max(SMALLEST_LIMIT, LIMIT_IN_SDS * robust_sd(errors))
    return eyes.take(~slips), [found.SlippedPredictions(rows=eyes.row[slips].tolist())] if slips.any() else []


def _unrecorded_change(header: str, eyes: Eyes, reference: Fit[Formula] | None, threshold: float) -> list[Finding]:
    """With a true history, all predictions are now today's, and keep their distance from one of our own formulas."""
    if reference is None or reference.solution is None:
        return []
    eyes = eyes.take(eyes.has(reference.formula.needs))
    step = likeliest_step(
        eyes.predictions[header] - reference.formula.model(eyes).predict(reference.solution.constants), eyes
    )
    if step is None or step.p >= STEP_LEVEL or abs(step.dioptres) < threshold:
        return []
    return [found.UnrecordedChange(column=header, since=step.since, dioptres=step.dioptres)]


def _shift(fit: Fit[Formula], scale: float, level: float) -> Shift | None:
    if fit.solution is None or (intervals := fit.intervals(level)) is None:
        return None
    mm, ((low, high),) = float(fit.solution.constants[0]), intervals.values()
    dioptres = float(fit.problem.errors(np.zeros(1)).mean())
    return Shift(dioptres, mm, (low, high), mm / scale, (low / scale, high / scale))
