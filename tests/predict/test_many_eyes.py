"""Predictions that are too many to hold are made in parts, and are the same."""

import pandas as pd

import iolopt as api
from iolopt.in_parts import InParts
from iolopt.jobs import predict as job
from tests.support import CASES, iolopt, saved


def test_predictions_in_parts_are_those_of_the_whole(monkeypatch):
    past = pd.read_csv(CASES / "three-lenses.csv")
    new = past[past.eye == "OS"].drop(columns="seq")[::4].sample(frac=1, random_state=0)
    new.loc[new.index[5:20], "acd"] = None
    fitted = api.save(api.optimise(past, formulas=["srkt", "haigis"]), "fitted", ["json"]) / "report.json"
    command = "predict", saved(new), "--from", fitted, "--past", saved(past[past.eye == "OD"], "past.csv")
    whole, listed = iolopt(*command, "--json", "-o", "whole").json, api.predict(new, fitted=fitted).predictions
    monkeypatch.setattr(job, "MOST_HELD", 10)
    monkeypatch.setattr(job, "EYES_AT_ONCE", 7)
    assert iolopt(*command, "--json", "-o", "parts").json == whole
    assert pd.read_csv("parts/predictions.csv").equals(pd.read_csv("whole/predictions.csv"))
    parts = api.predict(new, fitted=fitted).predictions
    assert isinstance(parts, InParts)
    assert (len(parts), list(parts), parts[-1], parts[30:3:-4]) == (len(listed), listed, listed[-1], listed[30:3:-4])
