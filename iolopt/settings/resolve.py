"""Options override the configuration, which overrides the defaults. All is checked before work starts."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from iolopt.errors import InputError, suggestion
from iolopt.formulas import FORMULAS, formula_named
from iolopt.settings import Settings
from iolopt.settings.clinic import UNDISCLOSED, LensSettings

Config: TypeAlias = Settings | str | PathLike[str] | None


def resolve_settings(config: Config = None, **options: Any) -> Settings:
    """Settings from a YAML file or a `Settings`, and from options with the same names as its keys."""
    options = _given(options)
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
    settings = replace(settings, predictions=tuple(dict.fromkeys([*settings.predictions, *settings.calculators])))
    _check_formulas(settings)
    _check_clinic(settings)
    return settings


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Without the options that are None, and without sections that hold only such."""
    given = {key: _given(value) if isinstance(value, Mapping) else value for key, value in options.items()}
    return {key: value for key, value in given.items() if value is not None and value != {}}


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


def _check_clinic(settings: Settings) -> None:
    for calculator in settings.calculators.values():
        if calculator.formula not in (None, UNDISCLOSED):
            formula_named(calculator.formula)
    lenses = (LensSettings(settings.current, settings.used_before), *settings.lenses.values())
    # A column's constant may stand in the configuration of a run that does not read the column.
    columns = [
        name for lens in lenses for name in lens.current if not get_close_matches(name.lower(), FORMULAS, 1, 0.75)
    ]
    known = [*FORMULAS, *settings.predictions, *columns]
    if settings.advice.formula is not None:
        _check_name(settings.advice.formula, known)
    for lens in lenses:
        for name, constants in lens.current.items():
            _check_name(name, known)
            if name in FORMULAS:
                FORMULAS[name].vector(constants)
            elif len(constants) != 1:
                raise InputError(f"Give one constant for the column '{name}', such as {{A: 119.1}}.")
        for day, earlier in lens.used_before.items():
            for name, constants in earlier.items():
                if constants.keys() != lens.current.get(name, {}).keys():
                    raise InputError(f"'used_before.{day}.{name}' must have the same constants as 'current.{name}'.")


def _check_name(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(f"'{name}' is neither a formula nor a --prediction column. {suggestion(name, known)}")
