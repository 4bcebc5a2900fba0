"""Sentences about the formulas that ran, the configuration and the alarms."""

from iolopt.audience import option
from iolopt.findings import Finding, run
from iolopt.wording.phrases import formula_title, group_title, measures_text, some

NEEDED_TO_WATCH = {
    "change": "the constants in use",
    "drift": "dates of surgery and a fit",
    "stale": "dates of surgery, or the last run's report.json",
}


def sentence(it: Finding) -> str | None:
    match it:
        case run.OneLensAssumed():
            return "There is no lens column, so all eyes were taken to have one lens model."
        case run.BackRadiiAssumed():
            return "Where only some eyes of a group have back corneal radii, they were assumed for all."
        case run.FormulaNotRun():
            return f"{unmet_needs(it)} It was not run."
        case run.NoFormulaCanRun():
            return f"Our formulas need {measures_text(it.missing)}, which no eye has. They were not run."
        case run.ObjectiveNeedsTriplet():
            return f"{needs_triplet(it)} It was not run."
        case run.ConstantWithoutFormula():
            return (
                f"'{it.name}' has a constant but is no formula. If it is a column, give it with "
                f"{option('predictions')}."
            )
        case run.ConstantsWithoutEyes():
            return (
                f"The configuration does not know {', '.join(it.unknown)}, and no eye has its {', '.join(it.absent)}."
            )
        case run.ConstantsNameNoLens():
            return (
                f"One set of constants was given for {len(it.lenses)} lens models ({some(it.lenses)}). "
                "Give each model its own under 'lenses' in a configuration, or use one model's eyes."
            )
        case run.LeadNotRun():
            instead = f", so {formula_title(it.instead)} leads" if it.instead else ""
            return f"{formula_title(it.formula)}, which you plan with, is not in this run{instead}."
        case run.NoConstantsInUse():
            return (
                f"There is no advice for {some(map(group_title, it.groups))}: "
                f"the {formula_title(it.formula)} constants in use were not given. 'iolopt init' asks for them."
            )
        case run.ConstantUsedHasNoOwner():
            return f"Say with {option('advice.formula')} whose constant constant_used holds."
        case run.NothingToWatch():
            return f"The alarm {it.alarm} has nothing to watch: it needs {NEEDED_TO_WATCH[it.alarm]}."
        case run.ChangeAlarm(dioptres=None):
            return f"{group_title(it.group)}: the {it.formula} constants should change."
        case run.ChangeAlarm():
            return f"{group_title(it.group)}: the {it.formula} predictions are off by {it.dioptres:+.2f} D."
        case run.DriftAlarm():
            return f"{group_title(it.group)}: the mean error has moved by {it.dioptres:+.2f} D since about {it.since}."
        case run.FaultsAlarm():
            return f"Faults in the data cost {100 * it.share:.1f} % of the rows, and the limit is {100 * it.limit:g} %."
        case run.OldExportAlarm():
            return f"The newest surgery in the export is from {it.last_surgery}, {it.days} days ago."
        case run.SameExportAlarm():
            return f"The export has {it.rows} rows, no more than at the last run."
        case run.NewLensAlarm():
            return f"The configuration does not know the lens {it.lens}. Add it under 'lenses'."
    return None


def unmet_needs(it: run.FormulaNotRun) -> str:
    return f"{formula_title(it.formula)} needs {measures_text(it.missing)}, which no eye has."


def needs_triplet(it: run.ObjectiveNeedsTriplet) -> str:
    return (
        f"The objective {it.objective} holds the mean error at zero, which already fixes "
        f"the single constant of {formula_title(it.formula)}."
    )
