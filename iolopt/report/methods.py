"""What the methods paragraphs of a manuscript share."""

from collections.abc import Iterable, Iterator

from iolopt.cohort.screening import LIMIT_IN_SDS, SMALLEST_LIMIT
from iolopt.intake.ledger import FOLLOW_UP, GROSS_ERROR, LOW_ACUITY
from iolopt.jobs.report import Report
from iolopt.report.document import printable
from iolopt.wording.phrases import counted, formula_title, listed

PREDICTION_ERROR = "The prediction error is the achieved minus the predicted spherical equivalent."


def exclusion_counts(run: Report) -> dict[str, int]:
    """By cause, in the order in which they were applied."""
    waiting = {"no refraction yet": len(run.data.pending)} if run.data.pending else {}
    return waiting | run.data.causes


def choice_of_eyes(run: Report) -> Iterator[str]:
    analysed = counted(run.data.used, "eye")
    if counts := exclusion_counts(run):
        causes = listed(f"{cause} ({count})" for cause, count in counts.items())
        yield f"We analysed {analysed}, after leaving out {sum(counts.values())}, in this order: {causes}."
    else:
        yield f"We analysed {analysed}, and left none out."
    if FOLLOW_UP in counts:
        first, last = run.settings.follow_up_weeks
        yield f"The refraction had to be made {first:g} to {last:g} weeks after surgery."
    if LOW_ACUITY in counts:
        yield f"The corrected decimal acuity had to be at least {run.settings.minimum_acuity:g}."
    if GROSS_ERROR in counts:
        yield (
            f"A gross error is an eye that every formula missed by more than {SMALLEST_LIMIT:g} D and "
            f"{LIMIT_IN_SDS} robust SD."
        )


def fixed_constants(run: Report) -> Iterator[str]:
    for name, fixed in run.settings.fixed.items():
        if any(one.formula == name for one in run.calibrations):
            values = listed(f"{constant} = {value:g}" for constant, value in fixed.items())
            yield f"For {formula_title(name)}, {values} stayed fixed."


def software(run: Report) -> str:
    return f"The analysis used iolopt {run.version} with the seed {run.settings.seed}."


def as_text(paragraphs: Iterable[str]) -> str:
    return "\n\n".join(map(printable, paragraphs)) + "\n"
