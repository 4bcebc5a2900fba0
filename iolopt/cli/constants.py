"""The --constants option."""

from collections.abc import Sequence
from typing import Annotated

from typer import Option

from iolopt.cli.options import pairs
from iolopt.errors import InputError

EXAMPLE = "A=119.1 or a0=-0.68,a1=0.34,a2=0.2, with decimal points"

ConstantsOption = Annotated[
    list[str] | None,
    Option(
        metavar="NAME=VALUE,...",
        help="A formula's constants in use, as in a0=-0.68,a1=0.34,a2=0.2. Repeatable.",
    ),
]

MadeWithOption = Annotated[
    list[str] | None,
    Option(
        metavar="HEADER:NAME=VALUE",
        help="The constant that made a --prediction column, if it has never changed, as in Barrett:A=119. Repeatable.",
    ),
]


def constants_by_column(texts: Sequence[str] | None) -> dict[str, dict[str, str]] | None:
    by_column: dict[str, dict[str, str]] = {}
    for name, value in pairs(list(texts or ()), "--made-with", "Barrett:A=119.1"):
        header, _, constant = name.rpartition(":")
        if not header or constant in by_column.setdefault(header, {}):
            raise InputError("Give --made-with once for each column, with its header first, as in Barrett:A=119.1.")
        by_column[header][constant] = value
    return by_column or None


def constants_by_formula(texts: Sequence[str] | None, chosen: Sequence[str] | None) -> dict[str, dict[str, str]] | None:
    """The constants' names tell whose they are, unless a column's header stands in front, as in Kane:A=119."""
    from iolopt.formulas import CLINIC, DEFAULT_FORMULAS, FORMULAS, formula_named

    if not texts:
        return None
    listed = pairs([part for text in texts for part in text.split(",")], "--constants", EXAMPLE)
    if len({name.casefold() for name, _ in listed}) < len(listed):
        raise InputError("--constants gives one constant twice. Give each once.")
    left = {name.casefold(): value for name, value in listed if ":" not in name}
    by_formula: dict[str, dict[str, str]] = {}
    for name, value in listed:
        header, colon, constant = name.rpartition(":")
        if colon:
            by_formula.setdefault(header, {})[constant] = value
    candidates = [formula_named(name) for name in chosen or FORMULAS if name != CLINIC]
    for formula in sorted(candidates, key=lambda formula: -len(formula.constants)):
        if formula.name not in by_formula and all(name.casefold() in left for name in formula.constant_names):
            values = {name: left.pop(name.casefold()) for name in formula.constant_names}
            alike = [own for own in candidates if own.constants == formula.constants] if chosen else [formula]
            by_formula |= {own.name: values for own in alike if own.name not in by_formula}
    if left:
        candidates = candidates if chosen else list(DEFAULT_FORMULAS)
        unplaced = ", ".join(name for name, _ in listed if name.casefold() in left)
        expected = "; ".join(f"{formula.name} takes {', '.join(formula.constant_names)}" for formula in candidates)
        raise InputError(f"--constants {unplaced} is not a whole set for a chosen formula: {expected}.")
    return by_formula
