"""Options override the configuration, which overrides the defaults. All is checked before work starts."""

from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from iolopt.errors import InputError
from iolopt.formulas import formula_named
from iolopt.settings import Settings

Config: TypeAlias = Settings | str | PathLike[str] | None


def resolve_settings(config: Config = None, **options: Any) -> Settings:
    """Settings from a YAML file or a `Settings`, and from options with the same names as its keys."""
    options = {key: value for key, value in options.items() if value is not None}
    if config is None and not options:
        return Settings()
    from iolopt.settings.schema import validate
    from iolopt.settings.yaml_file import read_yaml

    if config is None:
        values = {}
    elif isinstance(config, Settings):
        values = asdict(config)
    else:
        values = read_yaml(Path(config))
    settings = validate(_merged(values, options))
    _check_formulas(settings)
    return settings


def _merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in overrides.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if nested else value
    return merged


def _check_formulas(settings: Settings) -> None:
    for name in settings.formulas:
        formula_named(name)
    for name, bounds in settings.bounds.items():
        formula_named(name).check_names(bounds)
        for constant, (low, high) in bounds.items():
            if low >= high:
                raise InputError(
                    f"The setting 'bounds.{name}.{constant}' is [{low:g}, {high:g}]. "
                    "Give the lower bound first, and a larger upper bound."
                )
    for current in (settings.current, *(lens.current for lens in settings.lenses.values())):
        for name, constants in current.items():
            formula_named(name).vector(constants)
