"""A second core, for work whose results do not depend on who does it."""

import os
import pickle
import sys
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar, copy_context
from typing import IO, TypeVar

from iolopt.audience import on_command_line
from iolopt.progress import listener, track

Item = TypeVar("Item")
Result = TypeVar("Result")

MANY_STEPS = 16
MOST_TICKETS = 256

# Many steps keep both cores at work to the end, so that a step gains nothing by sharing its own work.
_both_busy = ContextVar("both_busy", default=False)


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
    alone = on_command_line() and threading.active_count() == 1 and not _both_busy.get()
    return sys.platform == "linux" and alone and len(os.sched_getaffinity(0)) > 1


def in_two_processes(
    work: Callable[[Item], Result], items: Sequence[Item], label: str = "", shared: Iterable[object] = ()
) -> list[Result]:
    """This process and a forked copy each take the next item when they are free.

    Whatever the copy fails at is done again here. Results may refer to `shared` objects, which are not copied back.
    """
    if len(items) < 2 or not can_fork():
        return list(map(work, track(label, items)))
    count, known = min(len(items), MOST_TICKETS), {id(one): one for one in shared}

    def share(number: int) -> list[Result]:
        return list(map(work, items[number::count]))

    with _tickets(count) as tickets:

        def take_turns() -> dict[int, list[Result]]:
            _both_busy.set(count >= MANY_STEPS)
            done, mine = {}, -1
            try:
                for number in track(label, range(count)):
                    mine = mine if number <= mine else (tickets.read(1) or [count])[0]
                    if number == mine:
                        done[number] = share(number)
            finally:
                tickets.read()  # after a failure, the other stops too
            return done

        done = _here_and_in_a_copy(lambda: copy_context().run(take_turns), known)
    shares = [done[number] if number in done else share(number) for number in range(count)]
    return [shares[place % count][place // count] for place in range(len(items))]


def _tickets(count: int) -> IO[bytes]:
    """Each byte of a pipe reaches only one of its readers."""
    reading, writing = os.pipe()
    os.write(writing, bytes(range(count)))
    os.close(writing)
    return os.fdopen(reading, "rb", buffering=0)


def _here_and_in_a_copy(task: Callable[[], dict[int, Result]], known: Mapping[int, object]) -> dict[int, Result]:
    class Sender(pickle.Pickler):
        def persistent_id(self, value: object) -> int | None:
            return id(value) if id(value) in known else None

    class Receiver(pickle.Unpickler):
        def persistent_load(self, address: int) -> object:
            return known[address]

    reading, writing = os.pipe()
    if not (child := os.fork()):
        with suppress(BaseException), os.fdopen(writing, "wb") as back:
            os.close(reading)
            listener.set(None)
            Sender(back).dump(task())
        os._exit(0)
    os.close(writing)
    try:
        with os.fdopen(reading, "rb") as pipe:
            done = task()
            with suppress(EOFError, pickle.UnpicklingError):
                done |= Receiver(pipe).load()
    finally:
        os.waitpid(child, 0)
    return done
