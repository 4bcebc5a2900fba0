"""A result in a notebook: its answer as HTML, and its tables as DataFrames."""

from typing import TYPE_CHECKING

from iolopt.jobs.report import Report
from iolopt.report.folder import document_of

if TYPE_CHECKING:
    import pandas as pd

MOST_ROWS = 60


def frames(report: Report) -> dict[str, "pd.DataFrame"]:
    import pandas as pd

    return {
        table.name or table.title: pd.DataFrame({column.key: column.cells() for column in table.columns})
        for table in document_of(report).tables()
    }


def answer_html(report: Report) -> str:
    from iolopt.report.page import fragment

    return fragment(document_of(report).answer, MOST_ROWS)
