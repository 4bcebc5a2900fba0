"""The document of `elp-ml`."""

from iolopt.jobs.elp_ml import Learning
from iolopt.report.common import cohort_table
from iolopt.report.document import Document
from iolopt.report.elp_ml.answer import answer
from iolopt.report.elp_ml.evidence import each_eye, evidence
from iolopt.report.elp_ml.supplement import nine_tables


def document(run: Learning) -> Document:
    learned = [result for result in run.results if result.trial]
    return Document(
        "The learned lens position",
        answer=answer(run),
        evidence=[*(evidence(learned) + nine_tables(learned) if learned else []), cohort_table(run.cohort)],
        data=[each_eye(learned)] if learned else [],
        files={"model.json": run.model.text()},
    )
