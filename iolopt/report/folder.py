"""A run's files: which are written, and where."""

from collections.abc import Collection
from datetime import datetime
from importlib import import_module
from os import PathLike
from pathlib import Path
from secrets import token_hex

from iolopt.jobs import JOBS
from iolopt.jobs.report import Report
from iolopt.report.csv_tables import write_csv
from iolopt.report.document import Document, printable
from iolopt.report.formats import DEFAULT_FORMATS, LATEST, RESULTS, check_formats
from iolopt.report.json_report import report_json
from iolopt.report.ledger import with_ledger
from iolopt.report.publish import point_to, publish


def save(report: Report, folder: str | PathLike[str] | None = None, formats: Collection[str] = ()) -> Path:
    """Write the files that the command would, and give their folder. The default is every format but svg."""
    formats = [formats] if isinstance(formats, str) else formats
    check_formats(formats)
    return write_run(report, document_of(report), None if folder is None else Path(folder), formats)


def document_of(report: Report) -> Document:
    """From the module with the command's name."""
    view = import_module(f"iolopt.report.{JOBS[report.command].name}")
    return with_ledger(view.document(report), report.data)


def write_run(report: Report, document: Document, out: Path | None, formats: Collection[str]) -> Path:
    """Write into `out`, or else into a new folder under results/. Gives the folder."""
    now = datetime.now()
    folder = out or RESULTS / f"{now:%Y-%m-%d-%H%M%S}-{report.command}-{now.microsecond // 1000:03d}{token_hex(2)}"
    publish(lambda new: _write_files(report, document, new, formats), folder)
    if out is None and JOBS[report.command].fits:
        point_to(folder, LATEST)
    return folder


def _write_files(report: Report, document: Document, folder: Path, formats: Collection[str]) -> None:
    formats, texts = formats or DEFAULT_FORMATS, dict(document.files)
    if "json" in formats:
        texts["report.json"] = report_json(report)
    if "csv" in formats:
        for table in document.named_tables():
            write_csv(table, folder / f"{table.name}.csv")
    if "xlsx" in formats:
        from iolopt.report.workbook import write_workbook

        write_workbook(report, document, folder / "results.xlsx")
    if "html" in formats or "svg" in formats:
        texts |= _pictured(report, document, formats)
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")


def _pictured(report: Report, document: Document, formats: Collection[str]) -> dict[str, str]:
    from iolopt.report.figures.svg import svg
    from iolopt.report.page import page

    figures = []
    if JOBS[report.command].fits:
        figures = import_module(f"iolopt.report.figures.{JOBS[report.command].name}").figures(report)
    texts = {"report.html": page(report, document, figures)} if "html" in formats else {}
    if "svg" in formats:
        files = {f"figure-{number:02d}-{figure.name}.svg": figure for number, figure in enumerate(figures, 1)}
        texts |= {name: svg(figure, all_vector=True) for name, figure in files.items()}
        texts["figure-captions.txt"] = "".join(
            f"{name}: {printable(figure.caption)}\n" for name, figure in files.items()
        )
    return texts
