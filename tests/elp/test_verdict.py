from types import SimpleNamespace

import numpy as np
import pytest

from iolopt.elp.verdict import arm_gains, learning_curve, recommend
from iolopt.eyes import Eyes

COUNT = 400
# A mean of exactly 0, and a standard error of 0.001 to within 0.2 %.
SCATTER = np.tile([0.02, -0.02], COUNT // 2)


def outcomes(patient=None, **errors):
    original = np.full(COUNT, 0.3)
    arms = dict.fromkeys(["original", "formula_lr", "ml_lr", "formula_ml_lr", "direct"], original)
    eyes = Eyes.of(COUNT, patient=np.arange(COUNT) if patient is None else patient)
    return SimpleNamespace(eyes=eyes, errors=arms | errors)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ({}, "original"),
        ({"direct": 0.29 + SCATTER}, "direct"),
        ({"direct": 0.31 + SCATTER}, "original"),
        ({"direct": 0.29 + SCATTER, "ml_lr": 0.28 + SCATTER}, "ml_lr"),
        ({"direct": 0.29 + SCATTER, "ml_lr": 0.28 + 13 * SCATTER}, "direct"),  # the larger gain is not sure
        ({"direct": 0.298 + SCATTER / 10}, "original"),  # sure, but under 1 %
        ({"direct": 0.278 + 10 * SCATTER}, "original"),  # p = 0.03 alone, but one of four tries
    ],
)
def test_only_a_clear_gain_is_recommended(errors, expected):
    assert recommend(arm_gains(outcomes(**errors), 0.95)) == expected


def test_fellow_eyes_that_agree_count_as_one():
    errors = np.sort(0.29 + SCATTER)
    apart, paired = (
        arm_gains(outcomes(patient, direct=errors), 0.95)["direct"] for patient in (None, np.arange(COUNT) // 2)
    )
    assert np.ptp(paired.interval) / np.ptp(apart.interval) == pytest.approx(np.sqrt(2), rel=0.01)


@pytest.mark.parametrize(
    ("half", "whole", "expected"),
    [
        (0.29 + SCATTER, 0.27, "likely"),
        (0.271 + SCATTER, 0.27, "unlikely"),
        (0.274 + SCATTER, 0.27, "unlikely"),
        (0.275 + 10 * SCATTER, 0.27, "unclear"),
        (0.33 + SCATTER, 0.31, "unclear"),  # still worse than the formula
    ],
)
def test_whether_more_eyes_would_help(half, whole, expected):
    trial = SimpleNamespace(curve=[(100, half), (200, np.full(COUNT, whole))], held_out=outcomes())
    assert learning_curve(trial, 0.95).more_eyes_help == expected
