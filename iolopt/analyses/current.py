"""The constants that a clinic uses today."""

from iolopt.analyses.cohort import Group
from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.names import name_key
from iolopt.settings import Settings
from iolopt.settings.clinic import CurrentConstants


def check_current(eyes: Eyes, settings: Settings) -> None:
    """Constants that name no lens must not be spread over several."""
    lenses = sorted(set(eyes.labels.get("lens", ())))
    if settings.current and len(lenses) > 1 and "lens" not in settings.pool:
        raise InputError(
            f"One set of constants was given for {len(lenses)} lens models ({', '.join(lenses[:5])}). "
            "Give each model its own under 'lenses' in a configuration, or use one model's eyes."
        )


def current_constants(group: Group, settings: Settings) -> CurrentConstants:
    """By formula. A file that names no lens takes those of the configuration's only lens."""
    if "lens" in group.eyes.labels:
        key = name_key(group.labels.get("lens", ""))
        own = [lens for name, lens in settings.lenses.items() if name_key(name) == key]
    else:
        own = list(settings.lenses.values())
    return (own[0].current if len(own) == 1 else {}) | settings.current
