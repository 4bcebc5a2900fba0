from dataclasses import dataclass


@dataclass(frozen=True)
class AuditSettings:
    surgeon_codes: bool = False  # in place of their names
