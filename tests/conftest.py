import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Every test runs in an empty folder of its own."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def quick_formats(request, monkeypatch):
    """The page and the workbook take most of a run's time, so only the tests marked for them write them by default."""
    if not request.node.get_closest_marker("every_format"):
        monkeypatch.setattr("iolopt.report.folder.DEFAULT_FORMATS", ("json", "csv"))
