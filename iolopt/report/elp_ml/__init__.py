"""The document of `elp-ml`."""

from iolopt.audience import option
from iolopt.formulas import CLINIC
from iolopt.jobs.elp_ml import Learning
from iolopt.report.common import cohort_table, remarks
from iolopt.report.document import Block, Document, Paragraph, Section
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
    sections = []
    if run.clinic:
        served = [it for it in run.results if it.formula == CLINIC and it.calibration.own_formula]
        own_flags = remarks(((result.group, CLINIC, result.flags) for result in served), attention=True)
        sections = [Section("The clinic's formula in detail", clinic_evidence(run, run.clinic))]
        sections += [Section("The learned lens position of each formula", answer, False)] * bool(published)
        answer = [*clinic_answer(run, run.clinic), *own_flags, *arms_in_brief(published)]
    if any(result.recommended for result in run.results) or (run.clinic and run.clinic.best_of_ours):
        answer.append(Paragraph(f"For new eyes, run predict with {option('fitted', 'model.json')}."))
    if learned:
        sections += [Section("The arms in detail", evidence(learned), False)]
        sections += [Section("The tables of the published method", nine_tables(learned), len(run.cohort) == 1)]
    return Document(
        "The clinic's own formula" if run.clinic else "The learned lens position",
        answer=answer,
        sections=[*sections, Section("The eyes", [cohort_table(run.cohort)], False)],
        data=[each_eye(learned)] if learned else [],
        files={"model.json": run.model.text()},
    )
