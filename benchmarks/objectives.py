"""What each objective costs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

import iolopt as api
from benchmarks.commands import HEADER, SIZES
from benchmarks.timing import cohort, seconds_for, write_tidy
from iolopt.settings import ObjectiveName
from validation.study import StudyResult


def findings() -> list[StudyResult]:
    with TemporaryDirectory() as folder:
        paths = [write_tidy(Path(folder, f"{count}.csv"), cohort(count)) for count in SIZES]
        jobs: list[Callable[..., object]] = [
            *(partial(api.optimise, path) for path in paths),
            partial(api.bootstrap, paths[1]),
        ]
        rows = [
            [f"`{name}`", *(f"{seconds_for(partial(job, formulas=['haigis'], objective=name)):.2f}" for job in jobs)]
            for name in get_args(ObjectiveName)
        ]
    method = "Seconds for `optimise()` with Haigis, with reading and intervals, and for `bootstrap()` on 888 eyes."
    return [StudyResult("Each objective", method, ["Objective", *HEADER, "1,000 resamples"], rows)]
