"""--help, with the options in sections."""

from typing import Any

from typer.core import TyperCommand

# By their parameters' names. A command's own options are in none of these, and come first.
FIRST = "Common options"
COMMON = ("prediction", "formula", "keratometer_index", "config", "out", "quiet", "json", "help")
SECTIONS = {
    "Choosing the eyes": (
        *("since", "until", "exclude", "group_by", "pool"),
        *("unsuitable_words", "harmless_words", "keep_gross_errors", "confirm"),
    ),
    "Reading the files": (
        *("column", "ignore", "sheet", "subfolders", "encoding", "scale", "sign"),
        *("toric_power", "acuity_scale", "date_order"),
    ),
    "Fitting": ("objective", "solver", "threshold", "level", "seed"),
    "Scripts": ("fail_on", "formats"),
}


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        records = {str(param.name): record for param in self.get_params(ctx) if (record := param.get_help_record(ctx))}
        arguments = [str(param.name) for param in self.params if param.param_type_name == "argument"]
        placed = {*arguments, *COMMON, *(name for names in SECTIONS.values() for name in names)}
        first = [*(name for name in records if name not in placed), *COMMON]
        for title, names in {"Arguments": arguments, FIRST: first, **SECTIONS}.items():
            if rows := [records[name] for name in names if name in records]:
                with formatter.section(title):
                    formatter.write_dl(rows)
