"""What it takes to repeat a run: version, date, seed, input and settings."""

import json
from typing import Any

from iolopt.jobs.report import Report
from iolopt.plain import plain
from iolopt.report.document import Column, Table
from iolopt.settings import Settings

DISCLAIMER = (
    "iolopt is not a certified medical device, and has been validated on simulated eyes only. "
    "The surgeon remains responsible for every constant and lens power."
)


def provenance_table(report: Report) -> Table:
    rows = [
        ("Program", f"iolopt {report.version}, {report.command}"),
        ("Date", report.date.isoformat()),
        ("Seed", str(report.settings.seed)),
        *([("Configuration", report.configuration)] if report.configuration else []),
        *((f"SHA-256 of {file.name}", file.sha256) for file in report.data.files),
        *_changed(plain(report.settings), plain(Settings())),
        ("Other settings", "at their defaults; report.json lists them all"),
    ]
    items, values = zip(*rows, strict=True)
    return Table("This run", [Column("item", "Item", items), Column("value", "Value", values)])


def _changed(settings: dict[str, Any], defaults: dict[str, Any], prefix: str = "") -> list[tuple[str, str]]:
    rows = []
    for key, value in settings.items():
        if isinstance(value, dict) and key in defaults:
            rows += _changed(value, defaults[key], f"{prefix}{key}.")
        elif value != defaults.get(key):
            rows.append((f"Setting {prefix}{key}", json.dumps(value, ensure_ascii=False).strip('"')))
    return rows
