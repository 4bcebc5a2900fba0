"""Streams and arguments, which differ between systems."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from errno import EINVAL, EPIPE
from pathlib import Path
from typing import TextIO


def prepare_streams() -> None:
    """A redirected stream would have the local code page on Windows, which lacks most of the world's names."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")


@contextmanager
def unless_the_reader_has_gone(stream: TextIO) -> Iterator[None]:
    """A pipe that closes, as `head` does, must cost neither the files nor an alarm's status."""
    try:
        with suppress(SystemExit):  # rich's answer to it
            yield
        stream.flush()
    except OSError as error:
        if error.errno not in (EPIPE, EINVAL):  # Windows gives the second
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def tell(message: str) -> None:
    """Print a message, which may hold a user's text, on standard error."""
    from iolopt.report.document import printable

    with unless_the_reader_has_gone(sys.stderr):
        print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def expanded(paths: Iterable[Path]) -> list[Path]:
    """Windows leaves wildcards to the program. Brackets are part of a name, as in export[1].csv."""
    if sys.platform != "win32":
        return list(paths)
    from glob import glob

    patterns = {path: str(path.expanduser()).replace("[", "[[]") for path in paths}
    return [Path(name) for path, pattern in patterns.items() for name in sorted(glob(pattern)) or [path]]  # noqa: PTH207
