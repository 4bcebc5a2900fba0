"""Optimise intraocular lens formula constants from a clinic's own surgeries."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from iolopt.errors import InputError as InputError
from iolopt.jobs import JOBS
from iolopt.version import __version__ as __version__

if TYPE_CHECKING:
    from iolopt.eyes import Eyes as Eyes
    from iolopt.formulas.black_box import black_box as black_box
    from iolopt.jobs.audit import audit as audit
    from iolopt.jobs.bootstrap import bootstrap as bootstrap
    from iolopt.jobs.check import check as check
    from iolopt.jobs.compare import compare as compare
    from iolopt.jobs.elp_ml import elp_ml as elp_ml
    from iolopt.jobs.optimise import optimise as optimise
    from iolopt.jobs.predict import predict as predict
    from iolopt.jobs.sample import sample as sample
    from iolopt.report.folder import save as save
    from iolopt.settings import Settings as Settings

# Each name loads on first use, so that a command pays only for what it runs.
_HOMES = {
    **{job.name: f"jobs.{job.name}" for job in JOBS.values() if job.in_api},
    "save": "report.folder",
    "Eyes": "eyes",
    "black_box": "formulas.black_box",
    "Settings": "settings",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'iolopt' has no attribute '{name}'")
    return getattr(import_module(f"iolopt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*_HOMES, "InputError", "__version__"]
