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


def constants_by_formula(texts: Sequence[str] | None, chosen: Sequence[str] | None) -> dict[str, dict[str, str]] | None:
    """The constants' names tell whose they are."""
    from iolopt.formulas import FORMULAS, formula_named

    if not texts:
        return None
    listed = pairs([part for text in texts for part in text.split(",")], "--constants", EXAMPLE)
    left = {name.casefold(): value for name, value in listed}
    if len(left) < len(listed):
        raise InputError("--constants gives one constant twice. Give each once.")
    candidates = [formula_named(name) for name in chosen or FORMULAS]
    by_formula = {}
    for formula in sorted(candidates, key=lambda formula: -len(formula.constants)):
        if all(name.casefold() in left for name in formula.constant_names):
            by_formula[formula.name] = {name: left.pop(name.casefold()) for name in formula.constant_names}
    if left:
        unplaced = ", ".join(name for name, _ in listed if name.casefold() in left)
        expected = "; ".join(f"{formula.name} takes {', '.join(formula.constant_names)}" for formula in candidates)
        raise InputError(f"--constants {unplaced} is not a whole set for a chosen formula: {expected}.")
    return by_formula
