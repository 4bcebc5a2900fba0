from dataclasses import dataclass


@dataclass(frozen=True)
class CompareSettings:
    """The settings of `compare`."""
