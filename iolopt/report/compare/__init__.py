"""The document of `compare`."""

from iolopt.jobs.compare.results import Comparison
from iolopt.report.compare.answer import answer
from iolopt.report.compare.manuscript import manuscript_tables
from iolopt.report.compare.methods import methods_paragraph, results_paragraphs
from iolopt.report.compare.numbers import number_tables
from iolopt.report.compare.solvers import solver_answer, solver_numbers
from iolopt.report.document import Document, Paragraph, Section, printable


def document(run: Comparison) -> Document:
    methods = methods_paragraph(run)
    return Document(
        "Comparison of formulas and solvers" if run.solvers else "Comparison of formulas",
        answer=[*(solver_answer(run) if run.solvers else ()), *answer(run)],
        sections=[Section("Methods and tables for a manuscript", [Paragraph(methods), *manuscript_tables(run)])],
        data=[*number_tables(run), *(solver_numbers(run.solvers) if run.solvers else ())],
        files={"methods.txt": _text([methods]), "results.txt": _text(results_paragraphs(run))},
    )


def _text(paragraphs: list[str]) -> str:
    return "\n\n".join(map(printable, paragraphs)) + "\n"
