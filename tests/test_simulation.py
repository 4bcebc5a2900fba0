from functools import partial

import numpy as np
import pandas as pd
import pytest

from iolopt.simulation import Clinic, ray
from iolopt.simulation.traced import TracedClinic
from tests.support import SAMPLE_CSV, SAMPLE_XLSX, iolopt, refusal, written

read_excel = partial(pd.read_excel, engine="openpyxl")
EYES = Clinic().simulate(40_000, 9)
# Mean and SD from Table 1 of Langenbucher and others (2023).
TABLE_1 = {
    "al": (24.098, 1.407),
    "cct": (0.5589, 0.0361),
    "acd": (3.1864, 0.4081),
    "lt": (4.6176, 0.4568),
    "r": (7.7666, 0.2682),
    "r_back": (6.5316, 0.2256),
    "iol_power": (20.6222, 3.7318),
    "seq": (-0.5612, 0.9236),
}


@pytest.mark.parametrize("name", TABLE_1)
def test_the_moments_are_the_papers(name):
    mean, sd = TABLE_1[name]
    assert EYES.measure(name).mean() == pytest.approx(mean, abs=0.04 * sd)
    assert EYES.measure(name).std() == pytest.approx(sd, rel=0.05)


def test_the_eyes_are_like_real_ones():
    errors = EYES.seq - Clinic().expected_refraction(EYES)
    first = np.flatnonzero(np.diff(EYES.patient) == 0)
    assert np.median(EYES.al) == pytest.approx(23.9, abs=0.05)
    assert np.corrcoef(EYES.acd, EYES.lt)[0, 1] == pytest.approx(-0.59, abs=0.03)
    assert np.corrcoef(errors[first], errors[first + 1])[0, 1] == pytest.approx(0.5, abs=0.05)
    assert (EYES.side[first] != EYES.side[first + 1]).all()
    assert (EYES.iol_power % 0.5 == 0).all()
    assert errors[EYES.iol_power > 25].std() > 1.3 * errors[EYES.iol_power < 15].std()


def test_the_sample_files_are_what_the_command_writes():
    assert iolopt("sample").status == iolopt("sample", "new.csv").status == 0
    pd.testing.assert_frame_equal(read_excel("sample.xlsx"), read_excel(SAMPLE_XLSX))
    pd.testing.assert_frame_equal(pd.read_csv("new.csv"), pd.read_csv(SAMPLE_CSV))
    assert "Synthetic" in read_excel("sample.xlsx", sheet_name="About").columns[0]


def test_the_sample_never_replaces_a_file():
    assert "exists already" in refusal("sample", written("a clinic's data", "eyes.csv"))
    assert ".xlsx or .csv" in refusal("sample", "eyes.pdf")
    assert "from 1 to" in refusal("sample", "--eyes", 0)


def test_a_ray_near_the_axis_gives_the_vergence_formula(monkeypatch):
    monkeypatch.setattr(ray, "RAY_HEIGHT", 1e-3)
    surfaces = [(5.4, -1 / 21, 1.55), (4.7, 1 / 19, 1.336), (0.55, 1 / 6.4, 1.376), (0.0, 1 / 7.7, 1.0)]
    place, index, vergence = 5.4, 1.336, 1.336 / (23.4 - 5.4)
    for depth, curvature, before in surfaces:
        vergence = 1 / (1 / vergence + (place - depth) / index) - (index - before) * curvature
        place, index = depth, before
    one = np.ones(1)
    traced = ray.traced_refraction(23.4 * one, 1.336, [ray.Surface(z * one, c * one, -0.2, n) for z, c, n in surfaces])
    assert traced[0] == pytest.approx(1000 / (1 / vergence + 12) + 1 / 6, abs=1e-4)


def test_the_myopic_population_has_18_per_cent_of_eyes_above_26_mm():
    assert np.mean(TracedClinic(myopic=True).simulate(20_000, 1).al > 26) == pytest.approx(0.18, abs=0.01)
