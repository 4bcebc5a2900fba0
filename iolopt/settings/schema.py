"""Types and ranges of the settings, checked by pydantic and explained in the user's terms."""

from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from iolopt.errors import InputError, suggestion
from iolopt.settings import Settings

EXPECTED_SHAPES = {
    "tuple_type": "should be a list, such as [a, b]",
    "dict_type": "should hold 'key: value' pairs",
    "dataclass_type": "should hold 'key: value' pairs",
    "missing": "is missing",
}


def validate(values: dict[str, Any]) -> Settings:
    try:
        return _adapter().validate_python([values])[0]
    except ValidationError as error:
        problem = error.errors()[-1]
    written, path = problem["input"], problem["loc"][1:]
    # People write `sheet: 2026` without brackets, and `logMAR` with its capitals.
    if problem["type"] == "tuple_type" and isinstance(written, str | int | float):
        return validate(_with_value(values, path, [written]))
    if problem["type"] == "literal_error" and repr(str(written).lower()) in problem["ctx"]["expected"]:
        return validate(_with_value(values, path, str(written).lower()))
    raise InputError(_explain(problem))


def _with_value(section: Any, path: Sequence[Any], value: Any) -> Any:
    if not path or isinstance(section, str):
        return value
    changed: Any = dict(section) if isinstance(section, Mapping) else list(section)
    changed[path[0]] = _with_value(section[path[0]], path[1:], value)
    return changed


@cache
def _adapter() -> TypeAdapter[list[Settings]]:
    # Only an adapter of a container takes a configuration and hands it down to plain dataclasses.
    config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)
    return TypeAdapter(list[Settings], config=config)


def _explain(problem: ErrorDetails) -> str:
    location = problem["loc"][1:]
    keys = [part for part in location if isinstance(part, str) and not part.startswith(("constrained-", "literal["))]
    setting = ".".join(keys)
    if problem["type"] == "unexpected_keyword_argument":
        return f"Unknown setting '{setting}'. {suggestion(keys[-1], _keys_under(keys[:-1]))}"
    if setting == "format_version":
        return "This release reads format_version 1. Upgrade iolopt to use this configuration."
    if keys[:1] == ["exclude"]:  # its keys and values could be patient numbers
        return "The setting 'exclude' should give a list of values for each column, as in {surgeon: [A, B]}."
    if problem["type"] in EXPECTED_SHAPES:
        return f"The setting '{setting}' {EXPECTED_SHAPES[problem['type']]}."
    return f"The setting '{setting}' cannot be {problem['input']!r}. {problem['msg'].replace('Input', 'It', 1)}."


def _keys_under(path: Sequence[str]) -> list[str]:
    """The keys of the section at this path. A part that is no key is a user's own name, as of a lens."""
    section: Any = Settings
    for part in path:
        hints = get_type_hints(section)
        if part in hints:
            section = _section_in(hints[part]) or section
    return list(get_type_hints(section))


def _section_in(hint: Any) -> Any:
    return hint if is_dataclass(hint) else next(filter(None, map(_section_in, get_args(hint))), None)
