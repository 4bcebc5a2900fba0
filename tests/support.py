"""Helpers that several test files share."""

import contextlib
import io
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pandas as pd

from iolopt.cli.app import main
from iolopt.jobs.sample import sheet_columns
from iolopt.simulation import Clinic

ROOT = Path(__file__).parent.parent
VECTORS = ROOT / "tests" / "vectors"
CASES = ROOT / "tests" / "cases"
SAMPLE_XLSX = ROOT / "sample_data" / "synthetic.xlsx"
SAMPLE_CSV = ROOT / "sample_data" / "synthetic.csv"


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 3), self.err
        return json.loads(self.out, parse_constant=_not_strict)


def iolopt(*arguments):
    """Run the command line in this process."""
    out, err = io.StringIO(), io.StringIO()
    argv = mock.patch.object(sys, "argv", ["iolopt", *map(str, arguments)])
    with argv, contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main()
        except SystemExit as stop:
            return Run(stop.code, out.getvalue(), err.getvalue())
    raise AssertionError("the command did not exit")


def refusal(*arguments):
    """The message of a run that must stop with status 2, no traceback and nothing written."""
    before = set(Path().rglob("*"))
    run = iolopt(*arguments)
    assert run.status == 2, run.err or run.out
    assert not run.out
    assert 'File "' not in run.err
    assert set(Path().rglob("*")) == before
    return run.err


def clinic_frame(eyes=120, seed=1, **clinic):
    """A simulated clinic as a tidy table."""
    return pd.DataFrame(sheet_columns(Clinic(**clinic).simulate(eyes, seed)))


def saved(frame, name="eyes.csv"):
    (frame.to_csv if name.endswith(".csv") else frame.to_excel)(name, index=False)
    return name


def codes(findings):
    return [finding["code"] if isinstance(finding, dict) else finding.code for finding in findings]


def written(text, name="settings.yaml"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def _not_strict(constant):
    raise AssertionError(f"{constant} is not JSON")
