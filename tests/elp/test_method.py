"""The arms and the nine tables, against Haigis's formula written out here and SciPy."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import optimize, stats

import iolopt
from iolopt.cohort.order import in_own_order
from iolopt.simulation import PAPER_HAIGIS, Calculator, Clinic, anatomical_position
from tests.support import ROOT

ARMS = ["original", "formula_lr", "ml_lr", "formula_ml_lr", "direct"]
FIVE = ["srkt", "hofferq", "holladay1", "haigis", "castrop"]
QUICK = {"learning_curve": False, "folds": 3}


def haigis(eyes, position):
    z = 1336 / (position + 1336 / (1336 / (eyes.al - position) - eyes.iol_power)) - 331.5 / eyes.r
    return z / (1 + 0.012 * z)


def learn(eyes, formula="haigis", **elp):
    (result,) = iolopt.elp_ml(eyes, formulas=[formula], keep_gross_errors=True, elp=QUICK | elp).results
    return result


def without(eyes, *names):
    return replace(eyes, **dict.fromkeys(names, np.full(len(eyes), np.nan)))


@pytest.fixture(scope="module")
def eyes():
    return in_own_order(Clinic().simulate(390, 1))


@pytest.fixture(scope="module")
def run(eyes):
    return iolopt.elp_ml(without(eyes, "postop_acd"), formulas=FIVE, elp={"folds": 3})


@pytest.fixture(scope="module")
def paper(eyes):
    given = replace(eyes, elp_ml=anatomical_position(eyes) - 0.3)
    return iolopt.elp_ml(given, ROOT / "configs" / "li-2022-elp.yaml", formulas=["haigis-a0"]).results[0]


def test_every_arm_of_every_formula_has_zero_mean_error_in_training(run):
    assert [result.formula for result in run.results] == FIVE
    for result in run.results:
        assert list(result.arms) == ARMS
        assert [result.trial.training.errors[arm].mean() for arm in ARMS] == pytest.approx([0] * 5, abs=1e-6)


def test_the_constants_are_those_of_optimise_for_zero_mean_error(run, eyes):
    for result, plain in zip(run.results, iolopt.optimise(eyes, objective="mean").results, strict=True):
        assert result.constants == pytest.approx(plain.constants)
        assert result.rounded == plain.rounded
        assert result.trial.model.constants == pytest.approx(list(plain.constants.values()))


def test_every_eye_is_held_out_once_with_its_fellow(run, eyes):
    trial = run.results[0].trial
    assert trial.held_out.eyes.row.tolist() == eyes.row.tolist()
    assert len(set(zip(eyes.patient, trial.folded.fold, strict=True))) == len(set(eyes.patient))
    assert set(trial.folded.fold) == {0, 1, 2}


def test_errors_and_back_calculated_positions_follow_from_the_optics(run):
    held_out = run.results[3].trial.held_out
    eyes = held_out.eyes
    assert haigis(eyes, held_out.back_calculated) == pytest.approx(eyes.seq, abs=1e-9)
    for arm in ARMS:
        assert held_out.errors[arm] == pytest.approx(eyes.seq - haigis(eyes, held_out.positions[arm]), abs=1e-9)


def test_the_direct_arm_is_recommended_where_the_formula_is_wrong(run):
    srkt = run.results[0]
    assert srkt.recommended == "direct"
    assert srkt.gains["direct"].interval[0] > 0.04
    assert srkt.gains["direct"].dioptres == pytest.approx(srkt.arms["original"].mae - srkt.arms["direct"].mae, abs=1e-6)
    assert next(iter(srkt.reliance.inputs)) in ("acd", "al")
    assert srkt.reliance.inputs["acd"].interval[0] > 0.02
    assert abs(srkt.reliance.inputs["sex"].dioptres) < 0.01
    assert [point.eyes for point in srkt.learning_curve.points] == pytest.approx([65, 130, 260], abs=12)
    assert srkt.learning_curve.points[-1].mae == pytest.approx(srkt.arms["direct"].mae)


def test_an_exact_formula_is_kept():
    result = learn(Clinic(truth=Calculator("haigis", PAPER_HAIGIS)).simulate(300, 2))
    assert result.recommended == "original"
    assert not any(gain.clear for gain in result.gains.values())
    # A regression on Haigis's own position can only find what its three constants have found.
    assert result.gains["formula_lr"].dioptres == 0
    assert result.supplement.tests[0].pairs[0].p == 1


def test_outcomes_without_any_noise_are_fitted_and_the_formula_is_kept():
    clinic = Clinic(truth=Calculator("haigis", PAPER_HAIGIS), error_sd=0, refraction_step=0)
    (result,) = iolopt.elp_ml(clinic.simulate(80, 2), formulas=["haigis"], confirm=["prediction"], elp=QUICK).results
    assert result.recommended == "original"
    assert result.arms["direct"].max < 1e-5


def test_the_papers_split_holds_out_one_eye_of_a_fifth_of_the_patients(paper, eyes):
    test, training = paper.trial.held_out.eyes, paper.trial.training.eyes
    assert len(test) == len(set(test.patient)) == round(0.2 * len(set(eyes.patient)))
    assert set(training.patient) == set(eyes.patient) - set(test.patient)
    assert paper.held_out_eyes == len(test)
    assert "back_ratio" not in paper.trial.model.arms["direct"].inputs


@pytest.mark.parametrize(("arm", "used"), [("formula_lr", [0]), ("ml_lr", [1]), ("formula_ml_lr", [0, 1])])
def test_the_coefficients_give_the_least_squares_with_zero_mean(paper, arm, used):
    def terms(eyes):
        return np.array([paper.constants["a0"] + 0.4 * eyes.acd + 0.1 * eyes.al, eyes.elp_ml, np.ones(len(eyes))])

    training, test = paper.trial.training.eyes, paper.trial.held_out.eyes

    def errors(slopes):
        position = slopes @ terms(training)[used]
        c3 = optimize.brentq(lambda c3: np.mean(training.seq - haigis(training, position + c3)), -9, 6, xtol=1e-14)
        return training.seq - haigis(training, position + c3)

    expected = np.zeros(2)
    expected[used] = optimize.least_squares(errors, np.ones(len(used)) / len(used), ftol=1e-14).x
    found = paper.supplement.coefficients[arm]
    assert [found.c1, found.c2] == pytest.approx(expected, abs=1e-3)
    assert paper.trial.held_out.positions[arm] == pytest.approx([found.c1, found.c2, found.c3] @ terms(test))


def test_the_rank_tests_are_scipys(paper):
    absolute = {arm: np.abs(errors) for arm, errors in paper.trial.held_out.errors.items()}
    for tests, arms in zip(paper.supplement.tests, (ARMS[:4], ARMS), strict=True):
        assert (tests.statistic, tests.p) == pytest.approx(stats.friedmanchisquare(*map(absolute.get, arms)))
        pairs = list(combinations(arms, 2))
        p = np.array([stats.wilcoxon(absolute[a], absolute[b], method="approx").pvalue for a, b in pairs])
        assert [(pair.a, pair.b) for pair in tests.pairs] == pairs
        assert [pair.p_adjusted for pair in tests.pairs] == pytest.approx(np.minimum(p * len(p), 1), rel=0.02)


def test_the_gain_has_the_paired_t_interval(paper):
    errors = paper.trial.held_out.errors
    expected = stats.ttest_rel(np.abs(errors["original"]), np.abs(errors["direct"]))
    assert paper.gains["direct"].interval == pytest.approx(expected.confidence_interval(0.95), abs=1e-6)


def test_the_length_bands_include_their_edges_in_the_middle_one(eyes):
    edged = replace(eyes, al=np.where(abs(eyes.al - 22) < 0.1, 22, np.where(abs(eyes.al - 26) < 0.1, 26, eyes.al)))
    result = learn(edged, "holladay1")
    held_out = result.trial.held_out
    errors, medium = held_out.errors, (held_out.eyes.al >= 22) & (held_out.eyes.al <= 26)
    bands = {band.band: band for band in result.supplement.by_length if band.arm == "direct"}
    assert [band.absolute_error.eyes for band in bands.values()] == [
        sum(edged.al < 22),
        sum(medium),
        sum(edged.al > 26),
    ]
    was, now = (np.abs(errors[arm][medium]) for arm in ("original", "direct"))
    assert (bands["medium"].absolute_error.mean, bands["medium"].absolute_error.sd) == pytest.approx(
        (now.mean(), now.std(ddof=1))
    )
    assert bands["medium"].percent_gained == pytest.approx(100 * (was.mean() - now.mean()) / was.mean(), abs=1e-3)


def test_a_given_elp_ml_is_used_as_it_is(paper):
    assert (paper.elp_ml.source, paper.elp_ml.measured) == ("elp_ml", paper.elp_ml.eyes)
    assert paper.trial.held_out.elp_ml.tolist() == paper.trial.held_out.eyes.elp_ml.tolist()
    assert paper.supplement.positions["elp_ml"].training.mean == pytest.approx(paper.trial.training.eyes.elp_ml.mean())


def test_gaps_in_a_given_elp_ml_are_learned(eyes):
    whole, known = anatomical_position(eyes) + 1, np.arange(len(eyes)) % 3 > 0
    found = learn(replace(eyes, elp_ml=np.where(known, whole, np.nan))).trial.held_out.elp_ml
    assert found[known].tolist() == whole[known].tolist()
    assert np.abs(found - whole)[~known].mean() < 0.08


@pytest.mark.parametrize(("measured", "scatter"), [(390, 0.06), (40, 0.15)])
def test_postop_acd_is_used_however_few_eyes_have_it(eyes, measured, scatter):
    result = learn(replace(eyes, postop_acd=np.where(np.arange(len(eyes)) < measured, eyes.postop_acd, np.nan)))
    assert (result.elp_ml.source, result.elp_ml.measured) == ("postop_acd", measured)
    miss = result.trial.held_out.elp_ml - (anatomical_position(eyes) - 0.35)
    assert abs(miss.mean()) < 0.06
    assert miss.std() < scatter


def test_without_either_column_elp_ml_comes_from_the_back_calculated_position(run, eyes):
    assert run.results[0].elp_ml.source == "back_calculated"
    assert np.corrcoef(run.results[0].trial.held_out.elp_ml, anatomical_position(eyes))[0, 1] > 0.9


@pytest.mark.parametrize("elp", [{}, {"test_share": 0.2}])
def test_held_out_outcomes_cannot_reach_their_own_predictions(elp):
    # Large and bent enough that trees are grown and counted too.
    clinic = Clinic(position=lambda eyes: anatomical_position(eyes) + 0.8 * (eyes.wtw > 11.8))
    eyes = clinic.simulate(2100, 3)
    before = learn(eyes, "srkt", **elp).trial
    assert before.folded.models[0].arms["direct"].correction.trees
    first_fold = before.folded.fold == 0
    held = np.flatnonzero(np.isin(eyes.row, before.held_out.eyes.row[first_fold]))
    order = np.arange(len(eyes))
    order[held] = np.random.default_rng(0).permutation(held)
    after = learn(replace(eyes, seq=eyes.seq[order], postop_acd=eyes.postop_acd[order]), "srkt", **elp).trial
    for arm in ARMS:
        was, now = before.held_out.positions[arm], after.held_out.positions[arm]
        assert was[first_fold].tolist() == now[first_fold].tolist()
        assert (was[~first_fold] != now[~first_fold]).all()


def test_held_out_eyes_outside_the_training_ranges_are_held_at_their_edge(eyes):
    longest = eyes.al.argmax()
    guarded, bare = (learn(eyes, score_fallback=choice).trial.held_out.positions for choice in (True, False))
    assert guarded["original"][longest] != guarded["direct"][longest] != bare["direct"][longest]
    assert np.mean(guarded["direct"] == bare["direct"]) > 0.9


def test_missing_optional_inputs_cost_only_accuracy(eyes):
    gappy = replace(without(eyes, "female", "cct", "r_back"), wtw=np.where(eyes.row % 2, eyes.wtw, np.nan))
    result = learn(gappy, "srkt")
    assert (result.held_out_eyes, result.flags) == (len(eyes), [])
    assert result.gains["direct"].clear
    assert result.trial.model.arms["direct"].needs == ["al", "r", "astigmatism", "acd", "lt"]


def test_length_and_radius_alone_are_enough(eyes):
    bare = without(eyes, "female", "cct", "r_back", "wtw", "acd", "lt", "postop_acd")
    run = iolopt.elp_ml(replace(bare, r1=bare.r, r2=bare.r), elp=QUICK)
    assert [(result.formula, len(result.arms)) for result in run.results] == [
        ("srkt", 5),
        ("hofferq", 5),
        ("holladay1", 5),
        ("clinic", 0),
    ]


def test_lenses_of_zero_and_negative_power_are_scored_and_do_no_harm(eyes):
    odd = np.arange(len(eyes)) < 6
    changed = replace(
        eyes, al=np.where(odd, 31.5, eyes.al), iol_power=np.append([0, 0, 0.5, -0.5, -2, 1], eyes.iol_power[6:])
    )
    changed = replace(changed, seq=np.where(odd, Clinic().expected_refraction(changed), eyes.seq))
    held_out = learn(without(changed, "postop_acd")).trial.held_out
    odd = held_out.eyes.al == 31.5
    assert np.isnan(held_out.back_calculated[held_out.eyes.iol_power == 0]).tolist() == [True, True]
    for arm in ARMS:
        assert np.isfinite(held_out.errors[arm]).all()
        assert np.abs(held_out.errors[arm][~odd]).mean() < 0.33


def test_a_formulas_result_does_not_depend_on_the_other_formulas(run, eyes):
    assert learn(without(eyes, "postop_acd"), "castrop").arms == run.results[4].arms
