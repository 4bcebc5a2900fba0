"""How a message names a setting: as an option on the command line, and as a keyword in Python."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# Any other option is the last part of its key, with hyphens.
RENAMED = {
    "columns": "column",
    "formulas": "formula",
    "predictions": "prediction",
    "current": "constants",
    "advice.formula": "uses",
    "fitted": "from",
}

_on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)


@contextmanager
def command_line() -> Iterator[None]:
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def on_command_line() -> bool:
    return _on_command_line.get()


def option(key: str, value: Any = None) -> str:
    """A setting that has an option, by its key in a configuration, and with any value to give it."""
    if not _on_command_line.get():
        return f"'{key}'" if value is None else _keyword(key, value)
    name = "--" + RENAMED.get(key, key.rpartition(".")[2].replace("_", "-"))
    if value is None or value is True:
        return name
    typed = _typed(value)
    return f'{name} "{typed}"' if " " in typed else f"{name} {typed}"


def _keyword(key: str, value: Any) -> str:
    section, _, inner = key.partition(".")
    return f"{section}={ ({inner: value} if inner else value)!r}"


def _typed(value: Any) -> str:
    if not isinstance(value, Mapping):
        return str(value)
    return ",".join(f"{name}{':' if isinstance(own, Mapping) else '='}{_typed(own)}" for name, own in value.items())
