"""The document of `check`, and a starting configuration."""

import json

from iolopt.jobs.check import Check, Readiness
from iolopt.plain import plain
from iolopt.report.common import formula_column, group_column
from iolopt.report.document import Document, Paragraph, Table, columns_of, printable
from iolopt.report.ledger import causes_table, columns_table
from iolopt.settings import Settings
from iolopt.settings.data import DataSettings

# A configuration with these would go on choosing the same eyes, or hold patient numbers.
NOT_CARRIED_OVER = ("since", "until", "exclude", "lenses", "columns")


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


def starting_configuration(run: Check) -> str:
    """The settings of this run, with comments that show where a clinic's own facts go."""
    given, defaults = plain(run.settings), plain(Settings())
    lines = ["# A starting configuration from 'iolopt check'. Use it with --config.", "format_version: 1"]
    for key in DataSettings.__dataclass_fields__:
        if key not in NOT_CARRIED_OVER and given[key] != defaults[key]:
            lines.append(f"{key}: {_yaml(given[key])}")
    lines += ["", "# Which column holds what. Those behind a # were recognised without help.", "columns:"]
    lines += [f"  {name}: {_yaml(headers)}" for name, headers in run.settings.columns.items()]
    recognised = {
        column.name: column.header
        for column in reversed(run.data.columns)
        if column.name and column.name == column.read_as
    }
    lines += [
        f"  # {name}: {_yaml(header)}"
        for name, header in reversed(recognised.items())
        if name not in (header, "prediction", "group", *run.settings.columns)
    ]
    lines += ["", "# Add the constants in use today, to be told whether to keep or change them."]
    return "\n".join([*lines, *_lens_lines(run)]) + "\n"


def _lens_lines(run: Check) -> list[str]:
    example = "current: {srkt: {A: 119.0}}"
    if not run.lenses and not run.settings.lenses:
        return [f"current: {_yaml(run.settings.current)}" if run.settings.current else f"# {example}"]
    lines = ["lenses:"]
    for lens in dict.fromkeys([*run.settings.lenses, *run.lenses]):
        own = {key: value for key, value in plain(run.settings.lenses.get(lens, {})).items() if value}
        lines.append(f"  {_yaml(lens)}: {_yaml(own)}" + ("" if own.get("current") else f"  # {{{example}}}"))
    for family in run.families:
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
