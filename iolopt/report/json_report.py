"""report.json."""

import json

from iolopt.jobs.report import Report

# Indenting takes several times as long, and nobody reads a larger report by eye.
MOST_ROWS_INDENTED = 5000


def report_json(report: Report) -> str:
    """In ASCII, so that it survives any locale and any pipe."""
    return json.dumps(report.to_dict(), allow_nan=False, indent=1 if report.data.rows <= MOST_ROWS_INDENTED else None)
