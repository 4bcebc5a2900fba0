"""Running studies, and putting their findings into a page of the docs."""

import argparse
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from time import perf_counter

DOCS = Path(__file__).parent.parent / "docs"


def run(package: str, studies: Sequence[str], page: str) -> None:
    """Each study's findings replace what stands between its two marks in the page. A missed target fails the run."""
    parser = argparse.ArgumentParser(f"python -m {package}", description=f"Rerun studies and rewrite docs/{page}.")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"any of {', '.join(studies)}; all by default")
    chosen = parser.parse_args().studies or studies
    if unknown := set(chosen) - set(studies):
        parser.error(f"there is no study {unknown.pop()}")
    missed = []
    for name in chosen:
        began = perf_counter()
        findings = import_module(f"{package}.{name}").findings()
        text = "\n".join(finding.markdown() for finding in findings)
        print(f"{text}\n({name}: {perf_counter() - began:.0f} s)\n", flush=True)
        _replace(DOCS / page, name, text)
        missed += [f"{finding.title}: {target}" for finding in findings for target in finding.missed]
    if missed:
        sys.exit("Targets missed:\n" + "\n".join(missed))


def _replace(page: Path, name: str, text: str) -> None:
    before, _, after = re.split(rf"<!-- /?{name} -->", page.read_text(encoding="utf-8"))
    page.write_text(f"{before}<!-- {name} -->\n{text}<!-- /{name} -->{after}", encoding="utf-8")
