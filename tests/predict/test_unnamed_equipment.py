"""What `predict` and `optimise` do where the new eyes, the constants or the earlier run leave something unsaid."""

import pandas as pd
import pytest

import iolopt
from iolopt import InputError
from tests.support import clinic_frame, codes, saved
from tests.support import iolopt as command

EYE = {"al": 23.6, "r": 7.7, "acd": 3.1, "target": 0.0}
ON_LENSTAR = {"biometers": {"Lenstar": {"current": {"srkt": {"A": 119.5}}}}}


@pytest.mark.parametrize("job", [iolopt.predict, iolopt.optimise])
def test_constants_that_differ_by_biometer_need_the_eyes_to_name_theirs(job):
    config = {"lenses": {"SYNTHETIC": {"current": {"srkt": {"A": 119.0}}, **ON_LENSTAR}}}
    with pytest.raises(InputError, match=r"differ by biometer \(Lenstar\)"):
        job(clinic_frame(40), config)
    assert job(clinic_frame(40), config, current={"srkt": {"A": 119.2}}).data.used == 40
    assert iolopt.audit(clinic_frame(40), config).overall.eyes == 40


def test_the_only_constants_there_are_serve_eyes_that_name_no_biometer():
    run = iolopt.predict(pd.DataFrame([EYE]), {"lenses": {"L": ON_LENSTAR}})
    assert run.constants[0].constants == {"A": 119.5}


def test_an_earlier_run_without_a_biometer_or_a_formula_to_follow_says_so():
    past, new = clinic_frame(60), pd.DataFrame([EYE | {"biometer": "Lenstar"}])
    unsaid = {"biometers-not-fitted", "no-formula-to-follow"}
    assert unsaid <= set(codes(iolopt.predict(new, fitted=iolopt.optimise(past)).findings))
    fitted = iolopt.optimise(past.assign(biometer="Lenstar"), advice={"formula": "haigis"})
    assert not unsaid & set(codes(iolopt.predict(new, fitted=fitted).findings))


def test_one_eye_with_several_targets_is_no_table_with_a_summary():
    rows = pd.DataFrame([EYE | {"lens": "L", "lt": 4.6, "target": aim} for aim in (0, -0.5, -1, -0.5, -2, -2.5)])
    assert len(command("predict", saved(rows), "--constants", "A=119", "--json").json["predictions"]) == 6


def test_a_quiet_run_gives_the_row_of_a_refused_eye():
    rows = pd.DataFrame([EYE | {"history": ""}, EYE | {"al": 24.1, "history": "silicone oil"}])
    assert "row 3" in command("predict", saved(rows), "--constants", "A=119", "--quiet").out
