"""Which files are meant by the paths. Every file of a folder is read, or named as skipped."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from iolopt.errors import InputError
from iolopt.findings.data import FilesSkipped
from iolopt.findings.questions import TablesInSubfolders
from iolopt.intake.interview import ask
from iolopt.intake.ledger import Ledger
from iolopt.settings import Settings

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".csv", ".tsv", ".txt")
# Printouts are often named after their patients, so they are only counted.
DOCUMENTS = (".pdf", ".doc", ".docx", ".rtf", ".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".dcm")
LOCK_PREFIXES = ("~$", ".~lock.")
MANIFEST = ".iolopt-files.json"
MOST_FILES = 10_000


def files_in(paths: Sequence[Path], settings: Settings, ledger: Ledger) -> dict[Path, str]:
    """Each file once, with the name that reports give it. A folder's come in the order of their names."""
    found: dict[Path, tuple[Path, str]] = {}
    for path in paths:
        if path.is_dir():
            for file in _tables_in(path, settings, ledger):
                found.setdefault(file.resolve(), (file, file.relative_to(path).as_posix()))
        # A shell's *.xlsx takes in the lock file of an open workbook.
        elif len(paths) == 1 or not path.name.startswith(LOCK_PREFIXES):
            found.setdefault(path.resolve(), (path, path.name))
    if not found:
        raise InputError("Give at least one workbook or text file.")
    if len(found) > MOST_FILES:
        raise InputError(f"There are {len(found):,} files, and the limit is {MOST_FILES:,}. Give a smaller folder.")
    names = Counter(name for _, name in found.values())
    return {file: name if names[name] == 1 else file.as_posix() for file, name in found.values()}


def _tables_in(folder: Path, settings: Settings, ledger: Ledger) -> list[Path]:
    files = list(_walk(folder))
    tables = [file for file in files if file.suffix.lower() in SUFFIXES]
    deeper = [file for file in tables if file.parent != folder]
    if deeper and not settings.subfolders:
        read, skip = ({"subfolders": answer} for answer in ("read", "skip"))
        ask(TablesInSubfolders(folder=str(folder), files=len(deeper), proposal=read, choices=(skip,)))
    if settings.subfolders == "skip":
        tables = [file for file in tables if file.parent == folder]
    if not tables:
        raise InputError(f"The folder {folder} holds no file that ends in {', '.join(SUFFIXES)}.")
    if skipped := sorted(set(files) - set(tables)):
        named = [file.relative_to(folder).as_posix() for file in skipped if file.suffix.lower() not in DOCUMENTS]
        ledger.note(FilesSkipped(files=named, documents=len(skipped) - len(named)))
    return tables


def _walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Without hidden files, and without the results that iolopt wrote there."""
    ours, here = _our_files(folder), (*above, folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", *LOCK_PREFIXES)) or path.name in ours:
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in here:
            yield from _walk(path, here)


def _our_files(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):
        return set()
