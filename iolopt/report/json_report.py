"""report.json."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from iolopt.in_parts import InParts
from iolopt.jobs.report import Report
from iolopt.plain import plain

# Indenting takes several times as long, and nobody reads a larger report by eye.
MOST_ROWS_INDENTED = 5000


def report_json(report: Report) -> Iterator[str]:
    """In pieces, and in ASCII, so that it survives any locale and any pipe."""
    long = {name: value for name, value in vars(report).items() if isinstance(value, InParts)}
    emptied: dict[str, Any] = dict.fromkeys(long)
    content = {name: value for name, value in replace(report, **emptied).to_dict().items() if name not in long}
    text = json.dumps(content, allow_nan=False, indent=1 if report.data.rows <= MOST_ROWS_INDENTED else None)
    yield text.removesuffix("}")
    for name, items in long.items():
        yield f', "{name}": ['
        for number, part in enumerate(filter(None, items.parts())):
            yield ", " * bool(number) + json.dumps(plain(part), allow_nan=False)[1:-1]
        yield "]"
    yield "}"
