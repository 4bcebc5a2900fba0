from iolopt.calibration import stored
from iolopt.intake.files import folders, limits
from tests.support import ROOT, clinic_frame, iolopt, refusal, saved, written


def test_too_many_groups_are_refused():
    frame = clinic_frame(5100).drop(columns="patient")
    eyes = saved(frame.assign(surgeon=[f"S{number}" for number in range(5100)]))
    assert "groups by lens and surgeon, and the limit is 5,000" in refusal("optimise", eyes, "--group-by", "surgeon")


def test_too_many_files_are_refused(monkeypatch):
    files = [saved(clinic_frame(30, seed).drop(columns="patient"), f"{seed}.csv") for seed in range(3)]
    monkeypatch.setattr(folders, "MOST_FILES", 3)
    assert iolopt("check", *files).status == 0
    monkeypatch.setattr(folders, "MOST_FILES", 2)
    assert "There are 3 files, and the limit is 2" in refusal("check", *files)


def test_the_limit_of_rows_is_for_all_files_together(monkeypatch):
    files = [saved(clinic_frame(30, seed), f"{seed}.csv") for seed in range(3)]
    monkeypatch.setitem(limits.LIMITS, "rows", 50)
    assert "With 1.csv, the data has more than the limit of 50 rows" in refusal("check", *files)


def test_a_stored_file_that_is_too_large_is_not_read(monkeypatch):
    folder = ROOT / "tests" / "stored"
    monkeypatch.setattr(stored, "MOST_BYTES", (folder / "model.json").stat().st_size - 1)
    assert "larger than the limit" in refusal("predict", folder / "eyes.csv", "--from", folder / "model.json")


def test_a_swarm_too_large_to_record_is_refused():
    config = written("pso: {particles: 50000, record_history: true}")
    assert "at most 10,000,000" in refusal("optimise", saved(clinic_frame()), "--solver", "pso", "-c", config)
