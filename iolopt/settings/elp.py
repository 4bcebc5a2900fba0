from dataclasses import dataclass


@dataclass(frozen=True)
class ElpSettings:
    """The settings of `elp-ml`."""
