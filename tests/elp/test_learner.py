import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from iolopt.elp.inputs import scales_of
from iolopt.elp.learner import learn
from iolopt.elp.trees import plain_tree


def inputs(count, seed):
    rng = np.random.default_rng(seed)
    moments = {"al": (24, 1.4), "r": (7.8, 0.27), "acd": (3.2, 0.4), "cct": (0.55, 0.03), "wtw": (11.8, 0.4)}
    return {name: rng.normal(mean, sd, count) for name, (mean, sd) in moments.items()}


def learned(truth, count, noise=0.05, spoil=None):
    """The learner, and its rms miss of the truth on new eyes."""
    values, new = inputs(count, 1), inputs(2000, 2)
    target, weight = truth(values) + np.random.default_rng(3).normal(0, noise, count), np.ones(count)
    if spoil:
        spoil(values, target, weight)
    learner = learn(values, target, weight, np.arange(count), seed=0)
    return learner, np.sqrt(np.mean((learner.predict(new) - truth(new)) ** 2))


def plane(values):
    return 5 + 0.1 * (values["al"] - 24) + 0.5 * (values["acd"] - 3.2)


@pytest.mark.parametrize("depth", [1, 3, 6])
def test_a_plain_tree_predicts_as_scikit_learn_does(depth):
    rng = np.random.default_rng(depth)
    scores, new = (rng.normal(size=(300, 4)).astype(np.float32) for _ in range(2))
    grown = DecisionTreeRegressor(max_depth=depth, min_samples_leaf=15, random_state=0)
    grown.fit(scores, scores[:, 0] * scores[:, 1] + rng.normal(size=300))
    assert plain_tree(grown.tree_, 0.5).predict(new.astype(float)).tolist() == (0.5 * grown.predict(new)).tolist()


def test_a_tree_without_a_split_predicts_its_mean():
    grown = DecisionTreeRegressor().fit(np.zeros((4, 2)), [1, 2, 3, 6])
    assert plain_tree(grown.tree_, 1).predict(np.array([[-1.0, 0], [1, 0]])).tolist() == [3, 3]


def test_a_plane_is_learned_from_few_eyes():
    assert learned(plane, 100)[1] < 0.025


def test_a_bend_is_learned():
    assert learned(lambda values: plane(values) + 0.3 * np.tanh(values["al"] - 24), 500)[1] < 0.025


def test_trees_find_what_the_curves_cannot():
    # The best that any sum of a curve in each input can do leaves an rms of 0.1.
    learner, miss = learned(lambda values: 0.4 * ((values["wtw"] > 11.8) & (values["cct"] > 0.55)), 1000)
    assert learner.trees
    assert miss < 0.08


def test_noise_grows_no_trees_and_is_not_followed():
    learner, miss = learned(lambda values: 0 * values["al"], 1000, noise=0.3)
    assert not learner.trees
    assert miss < 0.04


def test_gross_errors_do_not_pull_the_learner():
    def spoil(values, target, weight):
        target[:6] += 4

    assert learned(plane, 300, spoil=spoil)[1] < 0.03


def test_wild_targets_without_weight_do_no_harm():
    def spoil(values, target, weight):
        target[:100], weight[:100] = 500, 1e-9

    assert learned(plane, 500, spoil=spoil)[1] < 0.02


def test_gaps_in_an_input_are_estimated_from_length_and_radius():
    values = inputs(200, 1)
    whole = 3 + 0.2 * (values["al"] - 24) - 0.5 * (values["r"] - 7.8)
    values["acd"] = np.where(np.arange(200) < 50, np.nan, whole)
    scale = scales_of(values)["acd"]
    assert scale.optional
    assert scale.scores(values["acd"], values) * scale.sd + scale.mean == pytest.approx(whole)


def test_inputs_that_are_constant_or_rare_are_not_used():
    values = inputs(200, 1)
    values["cct"][:] = 0.55
    values["wtw"][5:] = np.nan
    values["acd"][0] = np.nan
    scales = scales_of(values)
    assert list(scales) == ["al", "r", "acd"]
    assert not scales["acd"].optional
