"""What a run has to say, as a code and its numbers. `iolopt.wording` has the sentences."""

import re
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar, dataclass_transform


@dataclass_transform(kw_only_default=True)
class Finding:
    """Something that needs attention. A subclass lists its facts as a dataclass would, and its name is its code.

    Real dataclasses would add a tenth to the time that a command takes to start.
    """

    code: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.code = re.sub(r"(?<!^)(?=[A-Z])", "-", cls.__name__).lower()

    def __init__(self, **facts: Any) -> None:
        vars(self).update(facts)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={fact!r}' for name, fact in vars(self).items())})"


class Note(Finding):
    """Worth knowing, with nothing to do about it."""


class Assumption(Note):
    """Something that the constants rest on, so it goes wherever advice to change them goes."""


Found = TypeVar("Found", bound=Finding)


def distinct(findings: Iterable[Found]) -> list[Found]:
    return list({repr(finding): finding for finding in findings}.values())
