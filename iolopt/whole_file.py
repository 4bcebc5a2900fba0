"""Writing a file so that it is whole or as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a new name beside `path` to write to, which takes its place if all goes well."""
    new = path.with_name(f".{path.stem}.{token_hex(4)}{path.suffix}")
    try:
        yield new
        with new.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, new)
        new.replace(path)
    finally:
        new.unlink(missing_ok=True)
