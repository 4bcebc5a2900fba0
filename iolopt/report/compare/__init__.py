"""The document of `compare`."""

from dataclasses import replace

from iolopt.jobs.compare.results import Comparison
from iolopt.report.compare.answer import answer
from iolopt.report.compare.manuscript import constants_table, exclusions_table, manuscript_tables
from iolopt.report.compare.methods import methods_paragraph, results_paragraphs
from iolopt.report.compare.numbers import number_tables
from iolopt.report.compare.solvers import solver_answer, solver_numbers
from iolopt.report.document import Block, Document, Paragraph, Section
from iolopt.report.methods import as_text


def document(run: Comparison) -> Document:
    methods, whole, *groups = methods_paragraph(run), *run.views
    overall, fits = manuscript_tables(run, [whole]), constants_table(run)
    paper: list[Block] = [
        Paragraph(methods),
        exclusions_table(run),
        *(replace(own, name=None) if groups else own for own in overall),
    ]
    sections = [Section("Methods and tables for a manuscript", paper if groups else [*paper, fits])]
    if groups:
        sections.append(Section("Each group", [fits, *manuscript_tables(run, run.views)], prints_long_tables=False))
    return Document(
        "Comparison of formulas and solvers" if run.solvers else "Comparison of formulas",
        answer=[*(solver_answer(run) if run.solvers else ()), *answer(run)],
        sections=sections,
        data=[*number_tables(run), *(solver_numbers(run.solvers) if run.solvers else ())],
        files={"methods.txt": as_text([methods]), "results.txt": as_text(results_paragraphs(run))},
    )
