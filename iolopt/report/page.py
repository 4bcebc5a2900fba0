"""report.html: one file, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from iolopt.jobs.report import Report
from iolopt.report.document import Block, Document, Table, printable
from iolopt.report.figures.figure import Figure
from iolopt.report.figures.svg import svgs
from iolopt.report.provenance import DISCLAIMER, provenance_table

MOST_ROWS = 300
LONG_ROWS = 25
MOST_FILES_NAMED = 3


def page(report: Report, document: Document, figures: Sequence[Figure]) -> str:
    names = [file.name for file in report.data.files]
    return (
        _environment(MOST_ROWS)
        .get_template("page.html")
        .render(
            report=report,
            document=document,
            files=", ".join(names) if len(names) <= MOST_FILES_NAMED else f"{len(names)} files",
            # As images, the drawings cannot clash on element ids or act on the page.
            figures=[
                (one.caption, b64encode(text.encode()).decode())
                for one, text in zip(figures, svgs(figures), strict=True)
            ],
            provenance=provenance_table(report),
            disclaimer=DISCLAIMER,
        )
    )


def fragment(blocks: Sequence[Block], most_rows: int) -> str:
    """Without styles, for a page that has its own."""
    return (
        _environment(most_rows)
        .from_string('{% from "blocks.html" import blocks %}{{ blocks(own) }}')
        .render(own=blocks)
    )


def _environment(most_rows: int) -> Environment:
    environment = Environment(
        loader=PackageLoader("iolopt.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["printable"] = printable
    environment.tests["table"] = lambda block: isinstance(block, Table)
    environment.globals |= {"most_rows": most_rows, "long_rows": LONG_ROWS}
    return environment
