"""The conditions of --fail-on. An alarm that cries wolf gets switched off, so they allow for looking often."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from iolopt.calibration.drift import DRIFT_LEVEL, Drift
from iolopt.cohort.load import group_title
from iolopt.findings.run import Warned
from iolopt.jobs.optimise import Optimisation
from iolopt.jobs.report import Account, Alarm, Report
from iolopt.names import name_key

# For one run, shared among its groups. Twelve monthly runs then stay near 2 %.
CHANGE_LEVEL = 0.005


def with_alarms(report: Report, previous: Path) -> Report:
    """`previous` is where the last run's report.json would be."""
    watches = {
        "change": _change(report),
        "drift": _drift(report),
        "excluded": _excluded(report),
        "stale": _stale(report, previous),
        "new-lens": _new_lenses(report),
    }
    names = dict.fromkeys(report.settings.alarms.fail_on)
    alarms = [Alarm(name, message) for name in names for message in watches[name]]
    return replace(report, alarms=alarms, data=Account.of(report.data))


def _change(report: Report) -> Iterator[str]:
    verdicts = report.lead_verdicts() if isinstance(report, Optimisation) else []
    if not verdicts or not isinstance(report, Optimisation):
        report.data.note(Warned(text="--fail-on change has nothing to watch: it needs optimise and current constants."))
        return
    tested = sum(verdict.offset is not None for _, verdict in verdicts)
    # The eyes since a doubtful drift were chosen for looking different.
    doubtful = [drift.group for drift in report.drift if drift.found and not _certain(drift, report)]
    for entry, verdict in verdicts:
        clear = verdict.offset is not None and verdict.offset.p < CHANGE_LEVEL / tested
        if verdict.advice == "change" and clear and entry.group not in doubtful:
            yield f"{group_title(entry.group)}: the {entry.formula} constants should change."


def _drift(report: Report) -> Iterator[str]:
    if not isinstance(report, Optimisation) or report.data.last_surgery is None:
        report.data.note(Warned(text="--fail-on drift has nothing to watch: it needs optimise and dates of surgery."))
        return
    for drift in report.drift:
        if _certain(drift, report):
            yield f"{group_title(drift.group)}: the mean error shifted by {drift.dioptres:+.2f} D about {drift.since}."


def _certain(drift: Drift, run: Optimisation) -> bool:
    return drift.found and drift.p < DRIFT_LEVEL / len(run.drift)


def _excluded(report: Report) -> Iterator[str]:
    share, most = report.data.faulty_share, report.settings.alarms.most_excluded
    if share > most:
        yield f"Faults in the data cost {100 * share:.1f} % of the rows, and the limit is {100 * most:g} %."


def _stale(report: Report, previous: Path) -> Iterator[str]:
    if last := report.data.last_surgery:
        if (days := (report.date - last).days) > report.settings.alarms.stale_days:
            yield f"The newest surgery in the export is from {last}, {days} days ago."
    elif (earlier := _rows_last_time(report, previous)) is None:
        report.data.note(
            Warned(
                text="--fail-on stale has nothing to watch yet: it needs dates of surgery, "
                "or the last run's report.json."
            )
        )
    elif report.data.rows <= earlier:
        yield f"The export has {report.data.rows} rows, no more than at the last run."


def _rows_last_time(report: Report, previous: Path) -> int | None:
    """None unless the last run was the same command."""
    try:
        content = json.loads(previous.read_bytes())
        return int(content["data"]["rows"]) if content["command"] == report.command else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _new_lenses(report: Report) -> Iterator[str]:
    # Each job lists its groups in one of these fields.
    entries: list[Any] = next(
        getattr(report, name) for name in ("results", "groups", "constants") if hasattr(report, name)
    )
    lenses = dict.fromkeys(entry.group["lens"] for entry in entries if entry.group.get("lens"))
    if report.settings.current and not report.settings.lenses and len(lenses) == 1:
        return
    known = set(map(name_key, report.settings.lenses))
    for lens in lenses:
        if name_key(lens) not in known:
            yield f"The configuration does not know the lens {lens}. Add it under 'lenses'."
