"""Sentences about what only one command finds."""

from iolopt.audience import option
from iolopt.elp.inputs import INPUTS
from iolopt.eyes import MEASURES
from iolopt.findings import Finding, jobs
from iolopt.names import named_rows
from iolopt.wording.phrases import direction, formula_title, group_title, level_text, listed, some

NOT_COMPARED = {
    "no-prediction": "It has no prediction for any eye of this group, and was not compared.",
    "no-shared-eye": "No eye has a prediction from every formula.",
    "no-fit": "It could not be fitted to the eyes that all formulas share, and was not compared.",
}
UNNATURAL = {
    "flat": "is flatter than is natural. Ask about laser surgery or keratotomy for myopia.",
    "steep": "is steeper than is natural. Rule out keratoconus, and laser surgery for hyperopia.",
    "back": "has a back surface that does not suit its front. Ask about refractive surgery.",
}
FIRST_EYE = {
    "no-constants": "refines nothing: this formula has no constants or no measurements for it",
    "before-change": "refines nothing: it is undated, or from a time when eyes ended otherwise than today",
    "automatic": "refines nothing: its refraction is automatic, unlike most",
    "few-pairs": "refines nothing: too few past patients have both eyes to show how alike their errors are",
    "large-error": "missed by so much that it counts less, or not at all. Check its record",
    "unalike": "differs from this one in cornea or length, so it counts less, or not at all",
}


def sentence(it: Finding) -> str | None:
    return _predict(it) or _bootstrap(it) or _compare(it) or _audit(it) or _elp_ml(it)


def _bootstrap(it: Finding) -> str | None:
    match it:
        case jobs.CannotResample():
            return "There are too few patients, clusters or sound refits to resample."
        case jobs.BootstrapTooNarrow():
            return (
                f"Below {it.fewest} eyes the bootstrap is too narrow. The constants' intervals were widened "
                "to those of optimise; the other intervals are not to be relied on."
            )
        case jobs.RefitsFailed():
            return f"{it.refits} refits failed and were left out, so the intervals may be too narrow."
        case jobs.RefitsOnBound():
            return f"{it.refits} refits ended on a bound, which cuts the intervals short. Widen 'bounds'."
        case jobs.TooFewResamples():
            return (
                f"{it.resamples} resamples are too few for {level_text(it.level)}s. Raise "
                f"{option('bootstrap.resamples')}."
            )
    return None


def _compare(it: Finding) -> str | None:
    match it:
        case jobs.NotCompared():
            return NOT_COMPARED[it.because]
        case jobs.TooFewToCompare():
            return (
                f"Too few eyes to compare formulas: intervals, tests and a ranking need {it.fewest_eyes} eyes "
                f"of at least {it.fewest_patients} patients."
            )
        case jobs.TooFewClusters():
            return f"Intervals and tests by {it.column} need at least {it.fewest} different values of it in a group."
        case jobs.NotPooled():
            groups = (
                f"The pooled result leaves out {it.eyes} eyes, of groups that are too small, name no lens or lack a "
                f"formula: {some(map(group_title, it.groups))}. "
            )
            formulas = f"Too few groups have {some(map(formula_title, it.formulas))} to pool it."
            return (groups * bool(it.groups) + formulas * bool(it.formulas)).strip()
        case jobs.ZeroingFlatters():
            return (
                f"These are mostly {it.which} eyes (median AL {it.median_al:.1f} mm). Zeroing and fitting flatter the "
                "formulas here: they remove the very offset that a formula has in such eyes with its usual constants. "
                "Compare them as a subgroup of all the lens's eyes, if you can."
            )
        case jobs.NotZeroed():
            return "Its mean error could not be zeroed within the bounds of its constants."
        case jobs.ImplausibleMean():
            return f"Its mean error is {it.dioptres:+.2f} D. Check that the column holds predicted refractions."
        case jobs.CopyOfOutcome():
            return "It follows the outcome more closely than any calculator can. Check that it is not a copy of it."
        case jobs.DominantErrors():
            rows = "; ".join(f"{file}, {named_rows(own)}" for file, own in it.rows.items())
            return (
                f"The error in {rows}, is above {it.limit:g} D. It weighs on the RMS error and SD, and weakens their "
                "tests. Check the row."
            )
    return None


def _audit(it: Finding) -> str | None:
    if isinstance(it, jobs.MissesNotModelled):
        remedy = "Answer the questions of 'iolopt init'" if it.questions else "Add the biometry and the implanted power"
        return f"No miss could be set against the clinic's model, so fewer are explained. {remedy} for that."
    return None


def _elp_ml(it: Finding) -> str | None:
    if isinstance(it, jobs.TooFewToLearn):
        purpose = "learn from" if it.part == "training" else "test on"
        return f"Too few patients to {purpose}: {it.patients}, and it takes at least {it.fewest}."
    if isinstance(it, jobs.ClinicUnproven):
        if not it.rivals:
            return "The clinic's formula could not be tested, for want of patients. Do not plan with it."
        return f"In held-out patients it did not clearly beat {listed(map(formula_title, it.rivals))}."
    return None


def _predict(it: Finding) -> str | None:
    """Those without a full stop are an eye's reason to be left out."""
    match it:
        case jobs.OutsideRange():
            measure = INPUTS.get(it.measure) or MEASURES[it.measure]
            limits = f"{it.low:.4g} to {it.high:.4g} {measure.unit}".strip()
            return f"{measure.label} {it.value:.4g} is outside the fitted range, {limits}."
        case jobs.LensOutsideRange():
            return f"The nearest lens is outside the fitted range, {it.low:.1f} to {it.high:.1f} D."
        case jobs.FarFromPast():
            return f"Its measurements together are unlike any past eye's ({it.sds:.1f} SDs from the usual). Check them."
        case jobs.FormulasDisagree():
            return (
                f"At AL {it.al:.2f} mm, formulas disagree by {it.dioptres:.1f} D of refraction, and no past eyes show "
                "which is right. Check the power with a formula that suits such eyes."
            )
        case jobs.UnnaturalCornea():
            return (
                f"The cornea (K {it.k:.1f} D at AL {it.al:.1f} mm) {UNNATURAL[it.because]} "
                "If so, none of these powers holds."
            )
        case jobs.ClinicAlone():
            return "The clinic's formula has not proved better than the published ones. Plan with one of those."
        case jobs.ConstantsOff():
            return (
                f"With these {formula_title(it.formula)} constants, {it.eyes} past eyes ended {direction(it.dioptres)} "
                "than predicted. Optimise the constants before you plan with them."
            )
        case jobs.AlreadyOperated():
            return f"This very eye seems to have been operated on already ({it.file}, row {it.row}). Check the side."
        case jobs.FellowUnsuitable():
            return (
                f"The other eye was unsuitable ({it.file}, row {it.row}: {it.reason}), and refines nothing. Laser "
                "surgery and keratoconus are mostly in both eyes, and with either, none of these powers holds."
            )
        case jobs.FirstEyeLeftOut():
            return f"The first eye ({it.file}, row {it.row}) refines nothing: {it.reason}."
        case jobs.FirstEyeUnused():
            return f"The first eye ({it.file}, row {it.row}) {FIRST_EYE[it.because]}."
        case jobs.PatientsUnknown():
            return "No first eye could be looked for: the new and the past eyes both need a column for the patient."
        case jobs.InputEstimated():
            return f"{INPUTS[it.measure].label} is missing, and was estimated."
        case jobs.BackRadiiMissing():
            return "The constants are for measured back radii, and this eye's were assumed."
        case jobs.LabelAssumed():
            return f"The new eyes have no {it.column} column. They were taken to have {some(it.values)}."
        case jobs.FittedLensAssumed():
            return f"The earlier run does not name its lens model. It was taken to be {some([it.lens])}."
        case jobs.BiometersNotFitted():
            return f"The earlier run does not keep biometers apart. Its constants were used for {some(it.biometers)}."
        case jobs.NoFormulaToFollow():
            return (
                "The earlier run names no formula to follow that iolopt can calculate; Barrett and Kane are not among "
                "those. Each eye starts with the one that erred least in your past eyes, if that is known."
            )
        case jobs.NoConstantsGiven():
            return (
                f"no {f'{formula_title(it.formula)} ' if it.formula else ''}constants were given for "
                f"{group_title(it.group)}"
            )
        case jobs.GroupNotFitted():
            return (
                f"the earlier run has nothing for {group_title(it.group)}, only for {some(map(group_title, it.fitted))}"
            )
        case jobs.FitNotUsable():
            refusal = f"the earlier fit for {group_title(it.group)} is not to be used"
            return ". ".join([refusal, *(flag.rstrip(".") for flag in it.flags)])
        case jobs.OtherKindOfLength():
            return "the earlier fit used another kind of axial length; check 'sum_of_segments' in the configuration"
    return None
