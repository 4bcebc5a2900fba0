"""report.html: one file, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from iolopt.jobs.report import Report
from iolopt.report.document import Document, Table, printable
from iolopt.report.figures.figure import Figure
from iolopt.report.figures.svg import svg
from iolopt.report.provenance import DISCLAIMER, provenance_table

MOST_ROWS = 300
LONG_ROWS = 25
MOST_FILES_NAMED = 3


def page(report: Report, document: Document, figures: Sequence[Figure]) -> str:
    environment = Environment(
        loader=PackageLoader("iolopt.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.tests["table"] = lambda block: isinstance(block, Table)
    names = [file.name for file in report.data.files]
    return environment.get_template("page.html").render(
        report=report,
        document=document,
        files=", ".join(names) if len(names) <= MOST_FILES_NAMED else f"{len(names)} files",
        # As images, the drawings cannot clash on element ids or act on the page.
        figures=[(figure.caption, b64encode(svg(figure).encode()).decode()) for figure in figures],
        provenance=provenance_table(report),
        disclaimer=DISCLAIMER,
        most_rows=MOST_ROWS,
        long_rows=LONG_ROWS,
    )
