"""Long jobs report their progress here. It goes nowhere unless the caller has set a listener."""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

Step = TypeVar("Step")

# Called with a label, the steps done and the steps in all.
listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def track(label: str, steps: Sequence[Step]) -> Iterator[Step]:
    """Steps without a label are not reported."""
    tell = (listener.get() if label else None) or (lambda *_: None)
    for done, step in enumerate(steps):
        tell(label, done, len(steps))
        yield step
    tell(label, len(steps), len(steps))
