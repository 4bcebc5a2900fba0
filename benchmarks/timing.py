"""What the benchmarks share: cohorts as files, and ways to time them."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np

from iolopt.eyes import Eyes
from iolopt.jobs.sample import sheet_columns, write_columns
from iolopt.simulation import Clinic

# Nothing was tuned on this seed.
SEED = 8128
QUICK = 2.0  # a run shorter than this many seconds is repeated
LONG = 8.0  # and a pair of runs, unless one is longer than this


def cohort(count: int, lenses: int = 1) -> Eyes:
    eyes = Clinic().simulate(count, SEED)
    names = np.array([f"Lens {number}" for number in range(lenses)], dtype=object)
    return replace(eyes, labels={**eyes.labels, "lens": names[eyes.patient % lenses]})


def write_tidy(path: Path, eyes: Eyes) -> Path:
    write_columns(path, sheet_columns(eyes))
    return path


def best_of(repeats: int, *tasks: Callable[[], object]) -> list[float]:
    """Each task's shortest time. They take turns, so that a busy moment slows them alike."""

    def seconds(task: Callable[[], object]) -> float:
        began = perf_counter()
        task()
        return perf_counter() - began

    return np.min([[seconds(task) for task in tasks] for _ in range(repeats)], axis=0).tolist()


def seconds_for(task: Callable[[], object]) -> float:
    (first,) = best_of(1, task)
    return first if first > QUICK else min(first, *best_of(2, task))


def side_by_side(theirs: Callable[[], object], ours: Callable[[], object]) -> tuple[float, float]:
    first = best_of(1, theirs, ours)
    their_time, our_time = first if max(first) > LONG else np.minimum(first, best_of(2, theirs, ours)).tolist()
    return their_time, our_time


def python(*arguments: object) -> Callable[[], bytes]:
    """A task that runs Python in a new process and gives its output."""
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True).stdout


def iolopt(*arguments: object) -> Callable[[], bytes]:
    return python("-m", "iolopt", *arguments)


def peak_gigabytes(arguments: Sequence[object]) -> float:
    """The most memory that the command held. Linux only."""
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True)"
    report = "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return int(python("-c", f"{script}; {report}", sys.executable, "-m", "iolopt", *arguments)()) * 1024 / 1e9
