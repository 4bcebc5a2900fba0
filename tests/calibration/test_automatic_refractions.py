import numpy as np
import pytest

import iolopt
from tests.support import clinic_frame, codes

SUBJECTIVE = clinic_frame(200, 4)
FEW = np.arange(200) % 11 == 0
MIXED = SUBJECTIVE.assign(seq=SUBJECTIVE.seq - FEW, refraction_method=np.where(FEW, "automatic", "subjective"))


@pytest.mark.parametrize("formula", ["srkt", "haigis"])
def test_a_few_do_not_move_the_constants_to_enter(formula):
    (mixed,), (without,) = (iolopt.optimise(eyes, formulas=[formula]).results for eyes in (MIXED, SUBJECTIVE[~FEW]))
    assert mixed.recommended.constants == pytest.approx(without.recommended.constants, abs=0.011)
    assert (mixed.eyes, mixed.recommended.eyes) == (200, 181)
    assert mixed.rounded
    (accepted,) = iolopt.optimise(MIXED, formulas=[formula], advice={"accept_automatic_refractions": True}).results
    assert accepted.recommended.eyes == 200


def test_a_first_eye_with_one_refines_nothing():
    new = MIXED[:1].drop(columns=["seq", "refraction_method", "surgery_date"])
    new = new.assign(eye="OS" if MIXED.eye[0] == "OD" else "OD")
    past = MIXED[(MIXED.patient != MIXED.patient[0]) | (MIXED.index == 0)]
    (eye,) = iolopt.predict(new, past=past, current={"srkt": {"A": 119.2}}).predictions
    assert eye.first_eye is None
    assert eye.findings[codes(eye.findings).index("first-eye-unused")].because == "automatic"
