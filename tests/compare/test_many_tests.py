import numpy as np

import iolopt as api
from tests.support import clinic_frame, refusal, saved


def test_a_large_family_of_tests_can_still_find_a_clear_winner():
    frame, rng = clinic_frame(150), np.random.default_rng(0)
    columns = {f"F{number}": frame.seq + rng.normal(0, 0.6 if number else 0.15, 150) for number in range(16)}
    (group,) = api.compare(
        frame.assign(**columns), predictions=list(columns), only_predictions=True, edges={"k": [], "acd": []}
    ).groups
    assert group.ranking.winner == "F0"
    (middle,) = [subgroup for subgroup in group.subgroups if subgroup.ranking]
    assert min(pair.p_adjusted for pair in middle.pairs) < 0.02


def test_every_large_error_of_a_column_is_named():
    frame = clinic_frame(150)
    column = frame.seq + np.random.default_rng(0).normal(0, 0.3, 150) + 7 * (frame.index == 9) + 4 * (frame.index == 19)
    assert (
        "rows 11, 21"
        in api.compare(frame.assign(Other=column), formulas="srkt", predictions=["Other"]).results[1].flags[0]
    )


def test_one_eye_per_patient_needs_the_patients():
    frame = clinic_frame().drop(columns="patient")
    assert "--column patient=" in refusal("compare", saved(frame), "--one-eye-per-patient")
