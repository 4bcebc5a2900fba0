"""Eyes that share their constants."""

from collections.abc import Sequence
from dataclasses import dataclass

from iolopt.arrays import factorise, positions_by_code
from iolopt.errors import InputError
from iolopt.eyes import EQUIPMENT, Eyes
from iolopt.settings import Settings

MOST_GROUPS = 5000


@dataclass(frozen=True, eq=False)
class Group:
    labels: dict[str, str]
    eyes: Eyes


def split_into_groups(eyes: Eyes, settings: Settings) -> list[Group]:
    """The largest group comes first."""
    apart = [name for name in EQUIPMENT if name in eyes.labels and name not in settings.pool]
    columns = list(dict.fromkeys([*apart, *settings.group_by]))
    if not columns:
        return [Group({}, eyes)]
    codes, keys = factorise(zip(*(eyes.labels[column].tolist() for column in columns), strict=True))
    if len(keys) > MOST_GROUPS:
        raise InputError(
            f"The eyes fall into {len(keys):,} groups by {' and '.join(columns)}, and the limit is {MOST_GROUPS:,}. "
            "Check that these columns hold names, not serial numbers, or group by fewer."
        )
    groups = [
        Group(dict(zip(columns, key, strict=True)), eyes if len(keys) == 1 else eyes.take(positions))
        for key, positions in zip(keys, positions_by_code(codes), strict=True)
    ]
    return sorted(groups, key=lambda group: (-len(group.eyes), list(group.labels.values())))


def shared_labels(groups: Sequence[Group]) -> dict[str, str]:
    first, *others = (group.labels for group in groups)
    return {column: value for column, value in first.items() if all(own[column] == value for own in others)}
