"""The document of `elp-ml`."""

from iolopt.audience import option
from iolopt.formulas import CLINIC
from iolopt.jobs.elp_ml import Learning
from iolopt.report.common import cohort_table, remarks
from iolopt.report.document import Block, Document, Paragraph
from iolopt.report.elp_ml.answer import arms_answer, arms_in_brief
from iolopt.report.elp_ml.clinic import clinic_answer, clinic_evidence
from iolopt.report.elp_ml.evidence import each_eye, evidence
from iolopt.report.elp_ml.supplement import nine_tables


def document(run: Learning) -> Document:
    published = [result for result in run.results if result.formula != CLINIC]
    learned = [result for result in published if result.trial]
    arms = arms_answer(published, run.settings) if published else []
    flags = remarks(((result.group, result.formula, result.flags) for result in run.results), attention=True)
    answer: list[Block] = [*arms[:1], *flags, *arms[1:]]
    details: list[Block] = []
    if run.clinic:
        served = [it for it in run.results if it.formula == CLINIC and it.calibration.own_formula]
        own_flags = remarks(((result.group, CLINIC, result.flags) for result in served), attention=True)
        details = [*clinic_evidence(run, run.clinic), *answer]
        answer = [*clinic_answer(run, run.clinic), *own_flags, *arms_in_brief(published)]
    if any(result.recommended for result in run.results) or (run.clinic and run.clinic.best_of_ours):
        answer.append(Paragraph(f"For new eyes, run predict with {option('fitted', 'model.json')}."))
    return Document(
        "The clinic's own formula" if run.clinic else "The learned lens position",
        answer=answer,
        evidence=[*details, *(evidence(learned) + nine_tables(learned) if learned else []), cohort_table(run.cohort)],
        data=[each_eye(learned)] if learned else [],
        files={"model.json": run.model.text()},
    )
