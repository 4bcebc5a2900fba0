"""The sentence of every finding. Nothing reads these but people."""

from collections.abc import Iterable

from iolopt.findings import Finding
from iolopt.wording import calibration, data, history, jobs, run

TOPICS = (jobs, calibration, history, run, data)


def sentence(finding: Finding) -> str:
    return next(text for topic in TOPICS if (text := topic.sentence(finding)))


def sentences(findings: Iterable[Finding]) -> list[str]:
    return [sentence(finding) for finding in findings]
