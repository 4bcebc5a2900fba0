"""The constants that a clinic uses today, and those that it used for each past eye."""

from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Floats
from iolopt.cohort.load import Group
from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.formulas import FORMULAS
from iolopt.names import name_key
from iolopt.settings import Settings
from iolopt.settings.clinic import CurrentConstants, LensSettings


@dataclass(frozen=True, eq=False)
class InUse:
    today: dict[str, float]
    by_eye: dict[str, Floats]  # NaN where it is not known which value chose an eye's lens


def check_current(eyes: Eyes, settings: Settings) -> None:
    """Constants that name no lens must not be spread over several."""
    if not settings.current or "lens" in settings.pool:
        return
    lenses = sorted(set(eyes.labels.get("lens", ())))
    if len(lenses) > 1:
        raise InputError(
            f"One set of constants was given for {len(lenses)} lens models ({', '.join(lenses[:5])}). "
            "Give each model its own under 'lenses' in a configuration, or use one model's eyes."
        )


def every_current(settings: Settings) -> list[CurrentConstants]:
    return [settings.current, *(lens.current for lens in settings.lenses.values())]


def unused_constants(eyes: Eyes, settings: Settings) -> list[str]:
    """A note for each way in which the configuration's constants may have missed their eyes."""
    named = dict.fromkeys(name for current in every_current(settings) for name in current)
    notes = [
        f"'{name}' has a constant but is no formula. If it is a column, give it with --prediction or 'predictions'."
        for name in named
        if name not in FORMULAS and name not in settings.predictions
    ]
    if settings.lenses:
        seen = set(eyes.labels.get("lens", np.array([])).tolist())
        if (unknown := sorted(seen - {"", *settings.lenses})) and (absent := sorted(settings.lenses.keys() - seen)):
            notes.append(
                f"The configuration does not know {', '.join(unknown)}, and no eye has its {', '.join(absent)}."
            )
    return notes


def current_constants(group: Group, settings: Settings) -> CurrentConstants:
    """Today's constants of our own formulas, by formula."""
    return {name: values for name, values in lens_settings(group, settings).current.items() if name in FORMULAS}


def lens_settings(group: Group, settings: Settings) -> LensSettings:
    """What holds for the group's lens. A file that names no lens takes the configuration's only one."""
    if "lens" in group.eyes.labels:
        key = name_key(group.labels.get("lens", ""))
        matches = [lens for name, lens in settings.lenses.items() if name_key(name) == key]
    else:
        matches = list(settings.lenses.values())
    own = matches[0] if len(matches) == 1 else LensSettings()
    return LensSettings(current=own.current | settings.current, used_before=own.used_before | settings.used_before)


def in_use(name: str, eyes: Eyes, lens: LensSettings, recorded: str | None = None) -> InUse | None:
    """The constants of a formula or a prediction column. `recorded` names the one in `constant_used`."""
    today = lens.current.get(name) or _newest_recorded(eyes, recorded)
    if not today:
        return None
    by_eye = {constant: np.full(len(eyes), value) for constant, value in today.items()}
    for day, earlier in sorted(lens.used_before.items(), reverse=True):
        for constant, value in earlier.get(name, {}).items():
            by_eye[constant][eyes.surgery_date < np.datetime64(day)] = value
            by_eye[constant][np.isnat(eyes.surgery_date)] = np.nan
    if recorded in by_eye:
        known = ~np.isnan(eyes.constant_used)
        if not lens.used_before and (eyes.constant_used[known] != today[recorded]).any():
            by_eye[recorded][:] = np.nan
        by_eye[recorded][known] = eyes.constant_used[known]
    return InUse(today, by_eye)


def _newest_recorded(eyes: Eyes, recorded: str | None) -> dict[str, float] | None:
    """The value in `constant_used` on the last day of surgery, if there is just one."""
    known = ~np.isnan(eyes.constant_used)
    dated = known & ~np.isnat(eyes.surgery_date)
    newest = dated & (eyes.surgery_date == eyes.surgery_date[dated].max()) if dated.any() else known
    values = np.unique(eyes.constant_used[newest])
    return {recorded: float(values[0])} if recorded and len(values) == 1 else None
