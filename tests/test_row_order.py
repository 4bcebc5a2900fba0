"""The order of a file's rows changes no result."""

import numpy as np
import pandas as pd
import pytest

import iolopt as api
from tests.support import CASES

FRAME = pd.read_csv(CASES / "three-lenses.csv")[::3].reset_index(drop=True)
PRINTOUT = {"predictions": ["Haigis printout"]}
RUNS = {
    "optimise": lambda data: api.optimise(data, **PRINTOUT),
    "medae": lambda data: api.optimise(data, formulas="srkt", objective="medae"),
    "bootstrap": lambda data: api.bootstrap(data, formulas="haigis", resamples=100),
    "residuals": lambda data: api.bootstrap(data, formulas="srkt", resamples=100, method="residuals"),
    "compare": lambda data: api.compare(data, formulas="haigis", one_eye_per_patient=True, **PRINTOUT),
    "columns": lambda data: api.compare(
        data[["seq", "Haigis printout"]].assign(Zero=0), predictions=["Haigis printout", "Zero"]
    ),
    "audit": lambda data: api.audit(data.assign(seq=data.seq + 0.5)),
    "elp-ml": lambda data: api.elp_ml(data, formulas=["srkt", "clinic"], folds=2, learning_curve=False),
}


@pytest.mark.parametrize("name", RUNS)
def test_shuffled_rows_give_the_very_same_report(name):
    first, second = (RUNS[name](data).to_dict() for data in (FRAME, FRAME.sample(frac=1, random_state=1)))
    for report in (first, second):
        del report["data"]
        report["misses"] = sorted((miss["error"], miss["cause"]) for miss in report.get("misses", ()))
    assert without_rows(first) == without_rows(second)


def without_rows(value):
    if isinstance(value, dict):
        return {key: without_rows(item) for key, item in value.items() if key not in ("rows", "seconds")}
    if isinstance(value, list):
        return list(map(without_rows, value))
    return round(value, 10) + 0.0 if isinstance(value, float) else value


def test_each_eye_is_listed_as_it_was_read():
    table = api.optimise(FRAME.drop(columns="lens"), formulas="srkt", keep_gross_errors=True).tables()["each_eye"]
    assert table.row.tolist() == list(range(2, len(FRAME) + 2))
    assert np.allclose(table.al, FRAME.al)
