from iolopt.findings import Finding, run


def sentence(it: Finding) -> str | None:
    return it.text if isinstance(it, run.Said | run.Warned) else None
