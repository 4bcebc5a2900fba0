"""A study of several lenses and centres, and what its referees ask for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import iolopt as api
from iolopt.eyes import Eyes
from iolopt.jobs.compare.results import Ranking
from iolopt.report.compare.answer import answer
from iolopt.simulation import Calculator
from tests.support import CASES, clinic_frame, codes, iolopt, refusal, saved

LENSES = pd.read_csv(CASES / "three-lenses.csv")
PRINTOUT = {"formulas": "haigis", "predictions": ["Haigis printout"]}


def of_errors(count, errors, options=None, **columns):
    eyes = Eyes.of(count, seq=np.zeros(count), predictions={name: -own for name, own in errors.items()}, **columns)
    return api.compare(eyes, predictions=list(errors), only_predictions=True, **options or {})


@pytest.mark.parametrize("pool", [[], ["lens"]])
def test_a_formula_agrees_with_its_own_printout_over_three_lenses(pool):
    run = api.compare(LENSES, pool=pool, **PRINTOUT)
    ours, theirs = (result["metrics"]["rms"] for result in run.to_dict()["overall"]["results"])
    assert ours == pytest.approx(theirs, abs=0.01)
    assert run.overall.ranking.winner is None
    assert len(run.groups) == (1 if pool else 3)


def test_the_overall_errors_are_those_of_each_lens_by_itself():
    run = api.compare(LENSES, **PRINTOUT)
    alone = [api.compare(own, **PRINTOUT).results[0] for _, own in LENSES.groupby("lens")]
    squares = sum(one.eyes * one.out_of_fold.metrics.rms**2 for one in alone)
    assert run.overall.results[0].metrics.rms == pytest.approx(np.sqrt(squares / run.overall.eyes))
    assert run.tables()["table_out_of_fold"].group[0] == "All eyes"


def test_groups_that_would_flatter_someone_stay_out_of_the_overall_result():
    lens = np.where(LENSES.index < 8, "Rare", np.where(LENSES.index % 10 == 0, "", LENSES.lens))
    run = api.compare(LENSES.assign(lens=lens), **PRINTOUT)
    (left,) = run.overall.findings
    assert sorted(group["lens"] for group in left.groups) == ["", "Rare"]
    assert run.overall.eyes + left.eyes == run.data.used


def test_a_formula_that_few_groups_have_costs_the_others_no_eyes():
    first = LENSES.lens == LENSES.lens.value_counts().index[-1]
    run = api.compare(LENSES.assign(lt=LENSES["lt"].where(first)), formulas=["srkt", "haigis", "castrop"])
    assert [result.formula for result in run.overall.results] == ["srkt", "haigis"]
    assert (run.overall.findings[0].formulas, run.overall.eyes) == (["castrop"], run.data.used)


def test_the_cost_of_fitting_constants_is_no_verdict():
    frames = [clinic_frame(120, seed=seed) for seed in range(12)]
    truth = api.optimise(clinic_frame(5000, seed=99), formulas="haigis").results[0].rounded
    rankings = []
    for frame in frames:
        printed = [eye.seq for eye in api.predict(frame.drop(columns="seq"), current={"haigis": truth}).predictions]
        rankings.append(api.compare(frame.assign(**{"Haigis printout": printed}), **PRINTOUT).overall.ranking)
    assert not any(ranking.worse for ranking in rankings)
    assert any(ranking.behind_by_fitting == ["haigis"] for ranking in rankings)


def test_a_formula_that_fails_in_long_eyes_is_called_worse_there():
    run = api.compare(CASES / "myopic-study.csv", predictions=["Calculator 1", "Calculator 2"])
    (long,) = [part for part in run.overall.subgroups if part.title == "AL above 26 mm"]
    assert "hofferq" in long.ranking.worse
    assert "best" not in " ".join(block.note + block.columns[-1].label for block in answer(run)[-1:])


def test_a_subgroups_test_is_the_paired_t_test_of_absolute_errors():
    rng = np.random.default_rng(0)
    errors = {name: rng.normal(0, sd, 200) for name, sd in (("A", 0.3), ("B", 0.4), ("C", 0.35))}
    power = np.repeat([10.0, 25.0], 100)
    weak, _ = of_errors(200, errors, {"edges": {"iol_power": [15]}}, iol_power=power).overall.subgroups
    assert weak.title == "IOL power below 15 D"
    zeroed = {name: np.abs(own - own.mean())[:100] for name, own in errors.items()}
    for pair in weak.pairs:
        assert pair.p == pytest.approx(stats.ttest_rel(zeroed[pair.a], zeroed[pair.b]).pvalue)
        # Three pairs in each of two subgroups.
        assert 1 - (1 - pair.p) ** 2 < pair.p_adjusted < 6 * pair.p + 0.002


def test_a_tie_below_a_worse_formula_is_explained():
    rng = np.random.default_rng(3)
    best = rng.normal(0, 0.4, 60)
    run = of_errors(60, {"First": best, "Alike": 1.03 * best, "Unlike": 1.08 * rng.permutation(best)})
    assert run.overall.ranking == Ranking(["First", "Alike", "Unlike"], ["Unlike"], None)
    verdict, *_, table = answer(run)
    assert "gap to Unlike is larger" in verdict.text
    assert table.columns[-1].values == ["first", "worse", "tied*"]
    assert "* Further behind" in table.note


def test_given_constants_are_reported_unfitted():
    frame = clinic_frame(120)
    report = iolopt("compare", saved(frame), "-f", "srkt", "-f", "haigis", "--constants", "A=118.2", "--json").json
    eyes = Eyes.of(120, **{name: frame[name].to_numpy() for name in ("al", "r1", "r2", "iol_power")})
    errors = frame.seq - Calculator("srkt", {"A": 118.2}).refraction(eyes)
    srkt, haigis = report["results"]
    assert srkt["unfitted"]["metrics"]["mean"] == pytest.approx(errors.mean())
    assert (srkt["given"], haigis["unfitted"]) == ({"A": 118.2}, None)
    assert "lens" in refusal("compare", saved(LENSES), "--constants", "A=119")


def test_the_clinics_formula_enters_on_request_and_never_sees_the_patient_it_predicts():
    frame = LENSES.copy()
    options = {"formulas": ["haigis", "clinic"], "folds": 3, "keep_gross_errors": True}
    run = api.compare(frame, predictions=["Haigis printout"], **options)
    assert run.overall.ranking.order[0] == "clinic"
    learned = api.predict(frame.drop(columns="seq"), fitted=api.elp_ml(frame, formulas="clinic"))
    in_sample = np.sqrt(np.mean((frame.seq - [eye.seq for eye in learned.predictions]) ** 2))
    assert in_sample + 0.002 < run.overall.results[1].metrics.rms < in_sample + 0.03
    assert "clinic" not in {result.formula for result in api.compare(frame[:60]).results}


def test_non_inferiority_and_the_eyes_needed():
    rng = np.random.default_rng(1)
    shared = rng.normal(0, 0.35, 400)
    errors = {name: shared + rng.normal(0, sd, 400) for name, sd in (("A", 0.1), ("B", 0.1), ("C", 0.4))}
    whole = of_errors(400, errors, {"margin": 0.05, "detect": 0.02, "rank_by": "mae", "resamples": 19_999}).groups[0]
    assert (whole.pair("A", "B", "mae").non_inferior, whole.pair("A", "C", "mae").non_inferior) == (["A", "B"], ["A"])
    zeroed = {name: own - own.mean() for name, own in errors.items()}
    textbook = (2.8016 * np.std(np.abs(zeroed["A"]) - np.abs(zeroed["C"])) / 0.02) ** 2
    assert whole.pair("A", "C", "mae").eyes_needed == pytest.approx(textbook, rel=0.1)


def test_intervals_by_surgeon_are_the_t_intervals_of_the_surgeons():
    frame, offsets = clinic_frame(300), np.array([-0.3, -0.1, 0, 0.05, 0.1, 0.3])
    frame = frame.assign(Centre=[f"C{row % 6}" for row in range(300)], seq=frame.seq + offsets[frame.index % 6])
    each = [api.optimise(own, formulas="srkt").results[0].constants["A"] for _, own in frame.groupby("Centre")]
    for job in (api.optimise, api.bootstrap):
        (by_centre,) = job(frame, formulas="srkt", cluster="Centre").results[0].intervals.values()
        assert np.ptp(by_centre) / 2 == pytest.approx(stats.t.ppf(0.975, 5) * stats.sem(each), rel=0.15)
    column = frame.assign(Zero=0.0)
    (result,) = api.compare(column, predictions=["Zero"], only_predictions=True, cluster="Centre").results
    means = frame.groupby("Centre").seq.mean()
    assert result.metric_intervals["mean"] == pytest.approx(stats.t.interval(0.95, 5, means.mean(), stats.sem(means)))
    few = api.compare(frame.assign(Centre=frame.index % 3), cluster="Centre").overall
    assert (few.ranking, few.findings[0].code) == (None, "too-few-clusters")


@pytest.mark.parametrize("header", ["Age (years)", "Date of birth"])
def test_the_cohort_has_age_and_sex(header):
    ages = 55 + np.arange(60) // 2
    born = [f"{2025 - age}-06-01" for age in ages]
    frame = clinic_frame(60).assign(patient=range(60), sex=["F", "F", "M"] * 20, surgery_date="2025-06-01")
    run = api.bootstrap(frame.assign(**{header: ages if "Age" in header else born}), formulas="srkt", resamples=200)
    assert run.cohort[0].measures["age"].mean == pytest.approx(ages.mean(), abs=0.01)
    assert run.cohort[0].sexes == {"female": 40, "male": 20}
    api.save(run, "out", ["csv"])
    assert "Female patients (67%)" in pd.read_csv("out/cohort.csv").measure.tolist()
    assert "200 bootstrap samples" in Path("out/methods.txt").read_text()


def test_many_small_lenses_have_no_overall_result_and_the_text_says_what_was_left_out():
    run = api.compare(LENSES[:60].assign(lens=LENSES.index[:60] // 12), **PRINTOUT)
    assert (run.overall.eyes, run.overall.results, run.overall.ranking) == (0, [], None)
    api.save(run, "out")
    assert all("leaves out 60 eyes" in Path("out", name).read_text() for name in ("methods.txt", "results.txt"))
    assert pd.read_csv("out/table_exclusions.csv").remaining.iloc[-1] == 0


def test_few_clusters_give_no_test_that_they_cannot_bear():
    frame = LENSES.assign(Centre=LENSES.index // 2 % 6)
    options = {"formulas": ["srkt", "haigis"], "cluster": "Centre", "pool": ["lens"]}
    run = api.compare(frame, **options)
    assert "medae" not in {pair.metric for pair in run.pairs}
    shares = [pair for pair in run.pairs if pair.metric.startswith("within")]
    assert [pair.p < 0.05 for pair in shares] == [pair.interval[0] * pair.interval[1] > 0 for pair in shares]
    assert run.tables()["table_pairs"].p_medae.isna().all()
    assert api.compare(frame, rank_by="medae", **options).overall.findings[0].fewest == 10
    assert "too-few-clusters" in codes(api.optimise(frame.assign(Centre=frame.Centre % 2), **options).findings)
    with pytest.raises(api.InputError, match="needs a value for every eye"):
        api.compare(frame.assign(Centre=frame.Centre.where(frame.index > 9)), **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"edges": {"age": [70]}}, "No eye has"), ({"only_predictions": True}, "leaves our formulas out")],
)
def test_options_that_could_have_no_effect_are_refused(options, message):
    with pytest.raises(api.InputError, match=message):
        api.compare(LENSES, **PRINTOUT, **options)
