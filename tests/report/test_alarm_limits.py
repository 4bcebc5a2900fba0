"""Each alarm's limit and message, on reports that are made to lie just either side of it."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

from iolopt.findings.calibration import Drifted, ShiftEnded, SurgeonDiffers
from iolopt.findings.verdict import Offset, Verdict
from iolopt.intake.ledger import MISSING, Exclusion, Ledger
from iolopt.jobs.alarms import with_alarms
from iolopt.jobs.bootstrap import Bootstrap
from iolopt.jobs.report import Account
from iolopt.settings import Settings
from iolopt.settings.alarms import AlarmSettings

GROUPS = [{"lens": "One"}, {"lens": "Two"}]


def messages(name, settings=None, data=None, calibrations=(), results=()):
    ledger = Account.of(Ledger(**{"last_surgery": date(2026, 1, 1)} | (data or {})))
    watching = replace(settings or Settings(), alarms=AlarmSettings(fail_on=(name,)))
    report = Bootstrap(
        data=ledger, settings=watching, calibrations=list(calibrations), results=list(results), cohort=[]
    )
    return [alarm.message for alarm in with_alarms(report, Path("report.json")).alarms]


def leads(*p_values, findings=()):
    return [
        SimpleNamespace(
            group=group,
            formula="srkt",
            leads=True,
            in_use=True,
            verdict=Verdict(advice="change", p=p, offset=Offset(0.3, (0.2, 0.4), p, 100)),
            findings=findings,
        )
        for group, p in zip(GROUPS, p_values, strict=False)
    ]


def test_groups_share_half_a_per_cent_for_a_change():
    assert messages("change", calibrations=leads(0.0024, 0.0026)) == ["One: the srkt constants should change."]


def test_a_drift_and_a_new_surgeon_sound_once_and_what_has_ended_does_not():
    day, surgeon = date(2025, 6, 1), {"dioptres": 0.4, "interval": (0.3, 0.5), "eyes": 90, "set_apart": True}
    findings = [
        Drifted(since=day, dioptres=0.3, p=0.001, shape="step", within=GROUPS[0], cause=None),
        ShiftEnded(since=day, until=day, dioptres=0.4, eyes=50, within={}),
        SurgeonDiffers(surgeon="New", since=day, until=None, **surgeon),
        SurgeonDiffers(surgeon="Gone", since=None, until=day, **surgeon),
    ]
    assert messages("drift", calibrations=leads(1, 1, findings=findings)) == [
        "One: the mean error has moved by +0.30 D since about 2025-06-01.",
        "New: the mean error has moved by +0.40 D since about 2025-06-01.",
    ]


def test_the_share_of_faults_is_given_in_per_cent():
    expected = ["Faults in the data cost 25.0 % of the rows, and the limit is 10 %."]
    assert (
        messages("excluded", data={"rows": 4, "excluded": [Exclusion("eyes.csv", None, 2, None, None, MISSING, "")]})
        == expected
    )


def test_an_unreadable_last_report_does_not_make_an_export_stale():
    Path("report.json").write_text("{")
    assert messages("stale", data={"last_surgery": None, "rows": 1}) == []


@pytest.mark.parametrize(("lenses", "unknown"), [(1, 0), (2, 2)])
def test_constants_without_a_lens_name_stand_for_a_single_lens(lenses, unknown):
    settings = Settings(current={"srkt": {"A": 119}})
    assert len(messages("new-lens", settings, results=leads(*[1] * lenses))) == unknown
