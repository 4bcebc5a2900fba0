"""The comparison of formulas, through the Python API."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

from iolopt import InputError, black_box, compare, optimise
from iolopt.cohort.load import load_cohort
from iolopt.cohort.order import in_own_order
from iolopt.eyes import Eyes
from iolopt.report.compare.verdict import gross_errors
from iolopt.simulation import Calculator, Clinic
from iolopt.stats.patients import folds_by_patient
from tests.support import VECTORS

EYES = replace(in_own_order(Clinic().simulate(300, seed=2)), row=np.arange(300) + 2)
TRUTH = Clinic().expected_refraction(EYES)
NO_SUBGROUPS = {"edges": {"al": [], "k": [], "acd": []}}


def with_columns(eyes=EYES, formulas=None, options=None, **columns):
    return compare(replace(eyes, predictions=columns), formulas=formulas, predictions=list(columns), **options or {})


def errors_only(**errors):
    count = len(next(iter(errors.values())))
    return with_columns(Eyes.of(count, seq=np.zeros(count)), **{name: -values for name, values in errors.items()})


def srkt(eyes, a):
    return Calculator("srkt", {"A": a}).refraction(eyes)


def zeroing_a(eyes):
    return brentq(lambda a: np.mean(eyes.seq - srkt(eyes, a)), 115, 123, xtol=1e-12)


def test_outcomes_and_columns_alone_give_the_published_tests():
    errors = pd.read_csv(VECTORS / "paired_errors.csv")
    expected = dict(list(pd.read_csv(VECTORS / "paired_tests.csv").groupby("metric")))
    run = compare((1 - errors).assign(seq=1.0), predictions=list("ABCD"))
    for pairs, metric, name in ((run.pairs, "sd", "SD"), (run.pairs_as_is, "within_0.5", "within0.5")):
        own = [pair for pair in pairs if pair.metric == metric]
        assert [(pair.a, pair.b) for pair in own] == list(zip(expected[name].f1, expected[name].f2, strict=True))
        assert [pair.p_adjusted for pair in own] == pytest.approx(expected[name].p_adj.tolist())
    (group,) = run.groups
    assert (group.ranking.order, group.ranking.tied, group.ranking.winner) == (list("ADBC"), ["D"], None)
    column = group.result("C")
    assert (column.zeroing.by, column.out_of_fold) == ("subtraction", None)
    assert column.metrics.mean == pytest.approx(0.06925)
    assert column.zeroed.metrics.rms == pytest.approx(errors.C.std(ddof=0))


def test_constants_and_errors_as_they_are_agree_with_optimise():
    for ours, theirs in zip(compare(EYES).results, optimise(EYES).results, strict=True):
        assert (ours.formula, ours.eyes, ours.rounded) == (theirs.formula, theirs.eyes, theirs.rounded)
        assert ours.metrics.rms == pytest.approx(theirs.metrics.rms)
        assert ours.zeroed.metrics.mean == pytest.approx(0, abs=1e-6)


def test_out_of_fold_errors_come_from_constants_fitted_to_other_patients():
    (result,) = compare(EYES, formulas=["srkt"], folds=4, seed=7).results
    fold = folds_by_patient(EYES.patient_codes(), 4, np.random.default_rng(7))
    for held_out in (fold == number for number in range(4)):
        expected = EYES.seq - srkt(EYES, zeroing_a(EYES.take(~held_out)))
        assert result.errors.out_of_fold[held_out] == pytest.approx(expected[held_out], abs=1e-6)
    assert result.zeroing.constants["A"] == pytest.approx(zeroing_a(EYES))


def test_spare_constants_lose_their_advantage_out_of_fold():
    clinic, gains = Clinic(truth=Calculator("haigis-a0", {"a0": 1.5})), []
    for seed in range(12):
        one, three = compare(clinic.simulate(30, seed), formulas=["haigis-a0", "haigis"], **NO_SUBGROUPS).results
        gains.append(
            [getattr(one, view).metrics.rms - getattr(three, view).metrics.rms for view in ("zeroed", "ranked")]
        )
    in_sample, out_of_fold = np.mean(gains, axis=0)
    assert in_sample > 0 > out_of_fold


def test_a_lens_shift_zeroes_a_column_as_its_own_constant_would():
    run = with_columns(options={"only_predictions": True}, theirs=srkt(EYES, 118.6))
    (result,) = run.results
    assert result.zeroing.by == "lens-shift"
    assert result.zeroing.constants["shift"] == pytest.approx(0.62467 * (zeroing_a(EYES) - 118.6), rel=0.03)
    assert result.errors.zeroed == pytest.approx(EYES.seq - srkt(EYES, zeroing_a(EYES)), abs=0.02)
    assert result.errors.as_is == pytest.approx(EYES.seq - srkt(EYES, 118.6))


@pytest.mark.parametrize("zeroing", ["lens-shift", "subtraction"])
def test_a_copy_of_our_formula_gains_nothing_from_being_a_column(zeroing):
    run = with_columns(formulas=["srkt"], options={"zeroing": zeroing}, copy=srkt(EYES, zeroing_a(EYES)))
    ours, copy = run.results
    assert copy.zeroing.by == zeroing
    assert copy.ranked.metrics.rms - copy.zeroed.metrics.rms == pytest.approx(
        ours.ranked.metrics.rms - ours.zeroed.metrics.rms, rel=0.3
    )
    assert run.groups[0].ranking.winner is None


@pytest.mark.parametrize("metric", ["rms", "sd", "mae", "medae", "within_0.25"])
def test_a_clearly_better_column_wins_on_any_metric_despite_an_offset(metric):
    noisy = TRUTH + np.random.default_rng(0).normal(0, 0.5, 300)
    options = {"rank_by": metric, "only_predictions": True, **NO_SUBGROUPS}
    (group,) = with_columns(options=options, noisy=noisy, good=TRUTH + 0.5).groups
    assert (group.ranking.order, group.ranking.winner) == (["good", "noisy"], "good")
    assert group.friedman.p < 0.001


def test_identical_columns_have_no_winner():
    run = errors_only(a=EYES.seq - TRUTH, b=EYES.seq - TRUTH, shifted=EYES.seq - TRUTH + 0.3)
    (group,) = run.groups
    assert {pair.p_adjusted for pair in run.pairs} == {group.friedman.p} == {1}
    assert (group.ranking.tied, group.ranking.winner) == (["b", "shifted"], None)


def test_gaps_leave_every_formula_and_are_accounted_for():
    gappy, lt = TRUTH.copy(), EYES.lt.copy()
    gappy[:30], gappy[30], lt[25:35] = np.nan, 21.5, np.nan
    run = with_columns(replace(EYES, lt=lt), gappy=gappy)
    (group,) = run.groups
    assert (group.eyes, group.eyes_lost, group.lost_to) == (265, 35, {"castrop": 10, "gappy": 31})
    assert {result.eyes for result in run.results} == {265}
    assert [(row.row, row.formulas) for row in run.data.excluded] == [(row, None) for row in range(2, 37)]
    clean = with_columns(EYES.take(np.arange(35, 300)), gappy=TRUTH[35:])
    assert run.pairs == clean.pairs


def test_columns_without_a_shared_eye_give_a_reason():
    early = np.where(np.arange(300) < 150, EYES.seq - TRUTH, np.nan)
    run = errors_only(early=early, late=early[::-1])
    assert [result.flags for result in run.results] == [["No eye has a prediction from every formula."]] * 2
    assert (run.groups[0].eyes_lost, run.pairs) == (300, [])


def test_each_lens_is_compared_apart_and_a_small_one_stops_nothing():
    lens = np.array(["big"] * 200 + ["no LT"] * 95 + ["five"] * 5, dtype=object)
    run = compare(replace(EYES, labels={"lens": lens}, lt=np.where(lens == "no LT", np.nan, EYES.lt)))
    big, no_lt, five = run.groups
    assert len(run.results) == 15
    assert [pair.p for pair in big.pairs] == [pair.p for pair in compare(EYES.take(lens == "big")).pairs]
    assert (no_lt.eyes, len(no_lt.ranking.order), no_lt.result("castrop").eyes) == (95, 4, 0)
    assert (five.ranking, five.pairs, five.subgroups) == (None, [], [])
    assert "Too few eyes" in five.flags[0]
    assert all(result.metrics and not result.rounded and not result.metric_intervals for result in five.results)


def test_one_eye_per_patient_follows_the_seed():
    def rows(seed):
        run = compare(EYES, formulas=["srkt"], one_eye_per_patient=True, seed=seed)
        (group,) = run.groups
        assert group.eyes == group.patients == len(set(EYES.patient)) == 300 - len(run.data.excluded)
        return group.compared.row.tolist()

    assert rows(1) == rows(1) != rows(2)


def test_subgroups_follow_their_edges_and_are_not_zeroed_again():
    al = EYES.al.copy()
    al[:3] = 22, 24, 26
    edges = {"al": [26, 22, 24], "k": [43], "acd": []}
    (group,) = with_columns(
        Eyes.of(300, seq=al - 24, al=al, r1=EYES.r1, r2=EYES.r2),
        options={"edges": edges, "keep_gross_errors": True},
        a=0 * al,
        b=al / 2 - 12,
    ).groups
    expected = {
        "AL below 22 mm": al < 22,
        "AL 22 to 24 mm": (al >= 22) & (al < 24),
        "AL 24 to 26 mm": (al >= 24) & (al <= 26),
        "AL above 26 mm": al > 26,
        "K below 43 D": EYES.k < 43,
        "K from 43 D": EYES.k >= 43,
    }
    assert [subgroup.title for subgroup in group.subgroups] == list(expected)
    for subgroup, members in zip(group.subgroups, expected.values(), strict=True):
        assert subgroup.eyes == members.sum()
        assert subgroup.figures["a"].metrics.mean == pytest.approx(al[members].mean() - al.mean())
        assert subgroup.small == (members.sum() < 30) == (subgroup.ranking is None)


def test_each_subgroup_has_its_own_winner():
    noise, short = np.random.default_rng(0).normal(0, 0.6, 300), EYES.al < 24
    options = {"only_predictions": True, "edges": {"al": [24], "k": [], "acd": []}}
    (group,) = with_columns(options=options, for_short=TRUTH + noise * ~short, for_long=TRUTH + noise * short).groups
    assert [subgroup.ranking.winner for subgroup in group.subgroups] == ["for_short", "for_long"]


@pytest.mark.parametrize(("chosen", "word"), [(EYES.al < 22.6, "short"), (EYES.al > 25, "long")])
def test_zeroing_is_said_to_flatter_only_short_or_long_eyes(chosen, word):
    assert f"mostly {word} eyes" in compare(EYES.take(chosen), formulas=["srkt"]).groups[0].flags[0]
    assert compare(EYES, formulas=["srkt"]).groups[0].flags == []


@pytest.mark.parametrize(
    ("explained", "order", "words"),
    [(4, ["noisy", "good"], "the conclusion changes"), (0, ["good", "noisy"], "the conclusion stay the same")],
)
def test_gross_errors_are_put_back_for_a_second_ranking(monkeypatch, explained, order, words):
    gross = np.isin(np.arange(300), [0, 100, 200])
    noisy = TRUTH + np.random.default_rng(0).normal(0, 0.4, 300) * ~gross + explained * gross
    eyes = replace(EYES, seq=EYES.seq + 9 * gross, predictions={"good": TRUTH, "noisy": noisy})

    def screened(_data, *arguments, **options):
        return replace(load_cohort(eyes.take(~gross), *arguments, **options), before_screening=eyes)

    monkeypatch.setattr("iolopt.jobs.prepare.load_cohort", screened)
    (group,) = compare(eyes, predictions=["good", "noisy"], only_predictions=True, zeroing="subtraction").groups
    again = group.with_gross_errors
    assert (group.eyes, group.ranking.winner) == (297, "good")
    assert (again.eyes, again.ranking.order) == (3, order)
    assert again.values["good"] == pytest.approx(np.std(eyes.seq - TRUTH))
    assert words in gross_errors(group)


def test_a_slip_in_one_column_is_pointed_out():
    slipped = TRUTH.copy()
    slipped[7] += 5
    ours, column = with_columns(formulas=["srkt"], slipped=slipped).results
    assert "row 9" in column.flags[0]
    assert ours.flags == []


@pytest.mark.parametrize(("column", "words"), [(EYES.seq, "copy"), (TRUTH + 3, "holds predicted refractions")])
def test_a_column_that_cannot_be_a_prediction_is_flagged(column, words):
    assert words in with_columns(formulas=["srkt"], odd=column).results[1].flags[0]


def test_a_column_of_lens_powers_is_refused():
    with pytest.raises(InputError, match="not a lens power"):
        with_columns(power=EYES.iol_power)


def test_a_column_headed_like_a_formula_stays_apart_from_it():
    run = with_columns(formulas=["haigis"], haigis=TRUTH, Haigis=TRUTH)
    assert [result.formula for result in run.results] == ["haigis", "haigis (column)", "Haigis"]
    assert run.results[2].title == "Haigis (column)"


def test_biometry_without_lens_powers_compares_the_columns_alone():
    eyes = replace(EYES, iol_power=np.full(300, np.nan))
    (result,) = with_columns(eyes, theirs=TRUTH).results
    assert (result.eyes, result.zeroing.by) == (300, "subtraction")
    with pytest.raises(InputError, match="IOL power"):
        with_columns(eyes, formulas=["srkt"], theirs=TRUTH)


def test_a_formula_of_one_s_own_can_be_compared():
    own = black_box("mine", lambda eyes, constants: srkt(eyes, constants["A"]), {"A": (115, 123)})
    ours, mine = compare(EYES, formulas=["srkt", own]).results
    assert mine.errors.out_of_fold == pytest.approx(ours.errors.out_of_fold, abs=1e-5)


def test_too_few_resamples_for_the_level_are_refused():
    with pytest.raises(InputError, match="at least 999 resamples"):
        compare(EYES, level=0.99, resamples=499)


def test_an_eye_without_a_lens_power_leaves_the_columns_too():
    run = with_columns(replace(EYES, iol_power=np.append(np.nan, EYES.iol_power[1:])), ["srkt"], theirs=TRUTH)
    assert [result.eyes for result in run.results] == [299, 299]
    assert [row.reason for row in run.data.excluded] == ["No usable prediction from SRK/T (IOL power is missing)"]


def test_a_stricter_level_gets_more_resamples():
    assert [compare(EYES, formulas=["srkt"], level=level).resamples for level in (0.9, 0.95, 0.99)] == [
        1999,
        1999,
        9999,
    ]
