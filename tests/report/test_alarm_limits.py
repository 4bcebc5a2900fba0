"""Each alarm's limit and message, on reports that are made to lie just either side of it."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest

from iolopt.calibration.drift import Drift
from iolopt.calibration.verdict import Offset, Verdict
from iolopt.intake.ledger import MISSING, Exclusion, Ledger
from iolopt.jobs.alarms import with_alarms
from iolopt.jobs.optimise import Lead, Optimisation
from iolopt.jobs.report import Account
from iolopt.settings import Settings
from iolopt.settings.alarms import AlarmSettings

GROUPS = [{"lens": "One"}, {"lens": "Two"}]


def messages(name, settings=None, data=None, **parts):
    ledger = Account.of(Ledger(**{"last_surgery": date(2026, 1, 1)} | (data or {})))
    watching = replace(settings or Settings(), alarms=AlarmSettings(fail_on=(name,)))
    report = with_alarms(Optimisation(data=ledger, settings=watching, **parts), Path("report.json"))
    return [alarm.message for alarm in report.alarms]


def results(*p_values):
    verdicts = [Verdict("change", "", Offset(0.3, (0.2, 0.4), p, 100)) for p in p_values]
    return [SimpleNamespace(group=g, formula="srkt", verdict=v) for g, v in zip(GROUPS, verdicts, strict=False)]


def drifts(*p_values):
    return [Drift(g, "srkt", True, p, date(2025, 6, 1), 0.3, 50) for g, p in zip(GROUPS, p_values, strict=True)]


def test_groups_share_half_a_per_cent_for_a_change_and_a_doubtful_drift_silences_it():
    parts = {"results": results(0.0024, 0.0026), "leads": [Lead(group, "srkt") for group in GROUPS]}
    assert messages("change", **parts) == ["One: the srkt constants should change."]
    assert len(messages("change", drift=drifts(0.0049, 0.0049), **parts)) == 1
    assert messages("change", drift=drifts(0.0051, 0.0049), **parts) == []


def test_groups_share_one_per_cent_for_a_drift():
    expected = ["One: the mean error shifted by +0.30 D about 2025-06-01."]
    assert messages("drift", drift=drifts(0.0049, 0.0051)) == expected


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
    assert len(messages("new-lens", settings, results=results(*[1] * lenses))) == unknown
