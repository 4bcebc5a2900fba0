"""A run's files."""

import json
import tempfile
from datetime import datetime
from pathlib import Path

from iolopt.analyses.report import Report
from iolopt.report.csv_tables import write_csv
from iolopt.report.document import Document


def report_json(report: Report) -> str:
    return json.dumps(report.to_dict(), allow_nan=False, indent=1)


def write_run(report: Report, document: Document, out: Path | None) -> Path:
    """Write every file beside its place first, so that a failure leaves an earlier run as it was."""
    folder = out or Path("results") / f"{datetime.now():%Y-%m-%d-%H%M%S-%f}-{report.command}"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as name:
        staging = Path(name)
        for file, text in {"report.json": report_json(report), **document.files}.items():
            (staging / file).write_text(text, encoding="utf-8")
        for table in document.named_tables():
            write_csv(table, staging / f"{table.name}.csv")
        for path in list(staging.iterdir()):
            path.replace(folder / path.name)
    return folder
