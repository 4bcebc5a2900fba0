"""The document of `check`, and a starting configuration."""

import json
from collections.abc import Sequence
from functools import reduce
from textwrap import wrap
from typing import Any

from iolopt.findings.questions import Question
from iolopt.intake.interview import answered
from iolopt.intake.ledger import Ledger
from iolopt.jobs.check import Check, Family, Readiness
from iolopt.plain import plain
from iolopt.report.common import formula_column, group_column
from iolopt.report.document import Document, Paragraph, Table, columns_of, printable
from iolopt.report.ledger import causes_table, columns_table
from iolopt.settings import Settings
from iolopt.settings.data import DataSettings
from iolopt.wording.questions import CHOICES_LISTED, evidence

# A configuration with these would go on choosing the same eyes, or hold patient numbers.
NOT_CARRIED_OVER = ("since", "until", "exclude", "lenses")


def document(run: Check) -> Document:
    families = [
        Paragraph(
            f"{', '.join(family.lenses)} look like one family. If they share their constants, merge them under "
            f"'lenses' in a configuration: {_family_line(family.name, family.pattern)}"
        )
        for family in run.families
    ]
    return Document(
        "Check of the data",
        answer=[
            *([columns_table(run.data.columns)] if run.data.columns else []),
            causes_table(run.data),
            _groups(run),
            _formulas(run),
            *families,
            *(Paragraph(f"Adding {suggestion}.") for suggestion in run.suggestions),
        ],
    )


def starting_configuration(
    settings: Settings, ledger: Ledger, questions: Sequence[Question], run: Check | None = None
) -> str:
    """The given settings and every proposal, with comments for the open questions and the clinic's own facts."""
    proposed = reduce(answered, (question.proposal for question in questions if question.proposal), settings)
    given, defaults = plain(proposed), plain(Settings())
    lines = ["# A starting configuration from 'iolopt check'. Read it, and use it with --config."]
    for number, question in enumerate(questions, 1):
        state = "Proposed below." if question.proposal else "OPEN: choose below." if question.stops else "Optional."
        lines += wrap(
            printable(f"{number}. {evidence(question)} {state}"), 118, initial_indent="# ", subsequent_indent="#    "
        )
    lines += ["", "format_version: 1"]
    for key in DataSettings.__dataclass_fields__:
        value = given[key] if key in given and key not in NOT_CARRIED_OVER and given[key] != defaults[key] else None
        choices = [
            (f"answer {number}{chr(ord('a') + position)}", choice[key])
            for number, question in enumerate(questions, 1)
            for position, choice in enumerate(() if question.proposal else question.choices[:CHOICES_LISTED])
            if key in choice
        ]
        lines += _setting_lines(key, value, choices)
        if key == "columns":
            lines += _recognised_lines(ledger, questions, proposed, with_key=not (value or choices))
    lines += ["", "# Add the constants in use today, to be told whether to keep or change them."]
    return "\n".join([*lines, *_lens_lines(settings, run.lenses if run else [], run.families if run else [])]) + "\n"


def _setting_lines(key: str, value: Any, choices: Sequence[tuple[str, Any]]) -> list[str]:
    """Laid out so that deleting a # is all that it takes to choose an answer."""

    def entries(own: Any) -> list[str]:
        if isinstance(own, dict):
            return [
                f"{name if name.isidentifier() and key == 'columns' else _yaml(name)}: {_yaml(entry)}"
                for name, entry in own.items()
            ]
        return [f"- {_yaml(entry)}" for entry in own or ()]

    if any(isinstance(own, dict | list) for own in (value, *(choice for _, choice in choices))):
        commented = [f"  # {entry}  # {label}" for label, choice in choices for entry in entries(choice)]
        return [f"{key}:", *(f"  {entry}" for entry in entries(value)), *commented]
    live = [] if value is None else [f"{key}: {_yaml(value)}"]
    return live + [f"# {key}: {_yaml(choice)}  # {label}" for label, choice in choices]


def _recognised_lines(ledger: Ledger, questions: Sequence[Question], settings: Settings, with_key: bool) -> list[str]:
    asked = {name for question in questions for choice in question.choices for name in choice.get("columns", ())}
    recognised = {
        column.name: column.header
        for column in reversed(ledger.columns)
        if column.name == column.read_as
        and column.name not in (None, column.header, "prediction", "group", *asked, *settings.columns)
    }
    lines = [f"  # {name}: {_yaml(header)}  # recognised without help" for name, header in reversed(recognised.items())]
    return ["columns:", *lines] if with_key else lines


def _lens_lines(settings: Settings, lenses: Sequence[str], families: Sequence[Family]) -> list[str]:
    example = "current: {srkt: {A: 119.0}}"
    if not lenses and not settings.lenses:
        return [f"current: {_yaml(settings.current)}" if settings.current else f"# {example}"]
    lines = ["lenses:"]
    for lens in dict.fromkeys([*settings.lenses, *lenses]):
        own = {key: value for key, value in plain(settings.lenses.get(lens, {})).items() if value or value is False}
        lines.append(f"  {_yaml(lens)}: {_yaml(own)}" + ("" if own.get("current") else f"  # {{{example}}}"))
    for family in families:
        lines += [
            f"  # If {printable(', '.join(family.lenses))} share their constants, replace their lines by:",
            f"  # {_family_line(family.name, family.pattern)}",
        ]
    return lines


def _family_line(name: str, pattern: str) -> str:
    return f"{_yaml(name)}: {{aliases: [{_yaml(pattern)}]}}"


def _yaml(value: object) -> str:
    """JSON is YAML, and its quotes keep any name as text."""
    return printable(json.dumps(value, ensure_ascii=False))


def _groups(run: Check) -> Table:
    column = columns_of(run.groups)
    columns = [
        group_column([size.group for size in run.groups]),
        column("eyes", "Eyes", lambda size: size.eyes, "d"),
        column("patients", "Patients", lambda size: size.patients, "d"),
        column(
            "enough",
            "Enough for constants",
            lambda size: f"no: {size.eyes_to_go} more needed" if size.eyes_to_go else "yes",
        ),
    ]
    return Table("Groups", columns, name="groups")


def _formulas(run: Check) -> Table:
    column = columns_of(run.formulas)
    columns = [
        formula_column([ready.formula for ready in run.formulas]),
        column("can_run", "Can run", lambda ready: "yes" if ready.eyes else "no"),
        column("eyes", "Eyes", lambda ready: ready.eyes, "d"),
        column("needs", "To unlock the rest", _needs),
    ]
    return Table("Formulas", columns, name="formulas")


def _needs(ready: Readiness) -> str:
    return ", ".join(f"add {label} for {count} eye{'s' * (count > 1)}" for label, count in ready.missing.items())
