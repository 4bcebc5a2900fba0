"""What a simulation gives to the validation page."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from textwrap import fill
from typing import TypeVar

from threadpoolctl import threadpool_limits

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class StudyResult:
    """A table of results under its method. `missed` names each target that the results do not meet."""

    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    remark: str = ""
    missed: Sequence[str] = field(default_factory=list)

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        table = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
        missed = [f"Target missed: {target}." for target in self.missed]
        paragraphs = [fill(text, 120, break_on_hyphens=False) for text in (self.method, self.remark, *missed) if text]
        return "\n\n".join([f"### {self.title}", paragraphs[0], table, *paragraphs[1:]]) + "\n"


def for_seeds(trial: Callable[[int], Outcome], count: int, first: int = 0) -> list[Outcome]:
    """Run a trial for each seed, on every core. It must be a module's function, or a `partial` of one."""
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        return list(pool.map(trial, range(first, first + count), chunksize=max(1, count // 50)))
