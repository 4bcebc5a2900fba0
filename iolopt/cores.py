"""A second core, for work whose results do not depend on who does it."""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from iolopt.audience import on_command_line
from iolopt.progress import listener, track

Item = TypeVar("Item")
Result = TypeVar("Result")

MANY_STEPS = 16


def in_two_threads(work: Callable[[Item], Result], items: Sequence[Item], label: str) -> list[Result]:
    """For work on long arrays, during which NumPy lets another thread run. Many steps are quicker in two processes."""
    if len(items) >= MANY_STEPS and can_fork():
        return in_two_processes(work, items, label)
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(2, os.cpu_count() or 1)) as pool:
        futures = [pool.submit(work, item) for item in items]
        try:
            return [future.result() for future in track(label, futures)]
        finally:
            pool.shutdown(cancel_futures=True)


def can_fork() -> bool:
    """Only a process of our own is known to be safe to fork, and only on Linux."""
    alone = on_command_line() and threading.active_count() == 1
    return sys.platform == "linux" and alone and len(os.sched_getaffinity(0)) > 1


def in_two_processes(work: Callable[[Item], Result], items: Sequence[Item], label: str = "") -> list[Result]:
    """A forked copy of this process takes every second item. Whatever it fails at is done again here."""

    def here(share: Sequence[Item]) -> list[Result]:
        return list(map(work, track(label, share) if label else share))

    if len(items) < 2 or not can_fork():
        return here(items)
    reading, writing = os.pipe()
    if not (child := os.fork()):
        with suppress(BaseException), os.fdopen(writing, "wb") as back:
            os.close(reading)
            listener.set(None)
            pickle.dump(here(items[1::2]), back)
        os._exit(0)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            own, sent = here(items[::2]), pipe.read()
    finally:
        os.waitpid(child, 0)
    try:
        theirs: list[Result] = pickle.loads(sent)
    except (EOFError, pickle.UnpicklingError):
        theirs = here(items[1::2])
    return [(own, theirs)[place % 2][place // 2] for place in range(len(items))]
