"""Putting a run's files in place, so that a folder holds one whole run or is as it was.

A hidden manifest lists the files that iolopt wrote, with their checksums. Only those are ever replaced.
"""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from iolopt.errors import InputError
from iolopt.intake.files.folders import MANIFEST

LOCK = ".iolopt-lock"
STAGING = ".iolopt-new-"
REPLACED = ".iolopt-old"
# It leaves first and arrives last, so a folder that has it is whole.
KEYSTONE = "report.json"
SECONDS_UNTIL_ABANDONED = 24 * 3600

Writer = Callable[[Path], None]


def publish(write: Writer, folder: Path) -> None:
    """Let `write` fill an empty folder, and then make its files those of `folder`."""
    home = folder if folder.is_dir() else folder.parent
    home.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(home)
    with tempfile.TemporaryDirectory(dir=home, prefix=STAGING) as staging:
        # The temporary folder itself is private, and the results must not inherit that.
        new = Path(staging, "run")
        new.mkdir()
        write(new)
        _seal(new)
        if not folder.exists():
            try:
                new.rename(folder)
                return
            except OSError:
                if not folder.is_dir():  # else another run has just made it
                    raise
        if not (folder / LOCK).exists():  # a refusal should not even leave the lock behind
            _check_nothing_foreign(new, folder)
        with FileLock(folder / LOCK):
            _replace(new, folder)


def point_to(folder: Path, link: Path) -> None:
    """Make `link` show the run in its sibling `folder`: as a symbolic link, or else as a copy."""
    pending = link.with_name(f".{folder.name}")
    try:
        pending.symlink_to(folder.name, target_is_directory=True)
        pending.replace(link)
    except OSError:  # Windows and many network drives allow no links
        for stale in (pending, link):
            if stale.is_symlink():  # a copy would go through it, into an earlier run
                stale.unlink()

        def copy(new: Path) -> None:
            for name in _manifest(folder):
                shutil.copyfile(folder / name, new / name)

        publish(copy, link)


def _seal(new: Path) -> None:
    names = sorted(path.name for path in new.iterdir())
    (new / MANIFEST).write_text(json.dumps({name: _checksum(new / name) for name in names}), encoding="utf-8")
    for path in new.iterdir():
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def _replace(new: Path, folder: Path) -> None:
    _undo_unfinished(folder)
    earlier, incoming, old = _manifest(folder), _manifest(new), folder / REPLACED
    _check_nothing_foreign(new, folder)
    try:
        old.mkdir()
        (new / MANIFEST).replace(old / MANIFEST)
        for name in sorted(earlier, key=lambda name: name != KEYSTONE):
            if (folder / name).is_file():
                (folder / name).replace(old / name)
        for name in sorted(incoming, key=lambda name: name == KEYSTONE):
            (new / name).replace(folder / name)
        for path in old.iterdir():
            if path.name in earlier and _checksum(path) != earlier[path.name]:
                path.replace(folder / f"{path.stem}-edited-{datetime.now():%Y-%m-%d-%H%M%S}{path.suffix}")
        (old / MANIFEST).replace(folder / MANIFEST)
    finally:
        _undo_unfinished(folder)


def _check_nothing_foreign(new: Path, folder: Path) -> None:
    for name in _manifest(new).keys() - _manifest(folder).keys():
        if os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} was not written by iolopt, and would be replaced. Choose another folder."
            )


def _undo_unfinished(folder: Path) -> None:
    """A replacement is unfinished for as long as its manifest waits among the replaced files."""
    old = folder / REPLACED
    if (old / MANIFEST).exists():
        earlier = _manifest(folder)
        for name, checksum in _manifest(old).items():
            if name not in earlier and (folder / name).is_file() and _checksum(folder / name) == checksum:
                (folder / name).unlink()
        for name in sorted(earlier, key=lambda name: name == KEYSTONE):
            if (old / name).exists():
                (old / name).replace(folder / name)
    shutil.rmtree(old, ignore_errors=True)


def _remove_abandoned(home: Path) -> None:
    """What killed runs left behind."""
    for staging in home.glob(f"{STAGING}*"):
        with suppress(OSError):  # another run may be removing it too
            if time.time() - staging.stat().st_mtime > SECONDS_UNTIL_ABANDONED:
                shutil.rmtree(staging)


def _manifest(folder: Path) -> dict[str, str]:
    """A missing or damaged manifest claims no file."""
    try:
        listed = dict(json.loads((folder / MANIFEST).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    return {name: checksum for name, checksum in listed.items() if name == Path(name).name}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
