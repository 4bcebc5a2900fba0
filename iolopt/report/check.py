"""The document of `check`."""

from iolopt.jobs.check import Check, Readiness
from iolopt.report.common import formula_column, group_column
from iolopt.report.document import Document, Paragraph, Table, columns_of
from iolopt.report.ledger import causes_table, columns_table


def document(run: Check) -> Document:
    families = [
        Paragraph(
            f"{', '.join(family.lenses)} look like one family. If they share their constants, merge them with "
            f"'iolopt init', or under 'lenses' in a configuration: {family.name}: {{aliases: [\"{family.pattern}\"]}}"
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
