"""Progress of a long run, on a terminal only."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from iolopt import progress

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# A run that ends sooner than this shows nothing, and does not pay for loading the bar.
PATIENCE, PAUSE = 0.7, 0.1


@contextmanager
def progress_bar(wanted: bool) -> Iterator[None]:
    due, bar = monotonic() + PATIENCE, None
    tasks: dict[str, TaskID] = {}

    def update(label: str, done: int, total: int) -> None:
        nonlocal bar, due
        if monotonic() < due and not (done == total and label in tasks):
            return
        due = monotonic() + PAUSE
        bar = bar or stack.enter_context(_new_bar())
        if label not in tasks:
            tasks[label] = bar.add_task(label)
        bar.update(tasks[label], completed=done, total=total, visible=done < total, refresh=True)

    with ExitStack() as stack:
        if wanted and sys.stderr.isatty():
            stack.callback(progress.listener.reset, progress.listener.set(update))
        yield


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeRemainingColumn()
    # A thread of its own would keep the run from forking.
    return Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False)
