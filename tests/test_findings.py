"""Each finding has a sentence, a place in the manual, and only facts that report.json can hold."""

import datetime
import json
import pkgutil
from importlib import import_module
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import jsonschema
import pytest

import iolopt as api
from iolopt import findings
from iolopt.plain import plain
from iolopt.report.schema import schema
from iolopt.wording import sentence
from tests.support import ROOT, clinic_frame

MANUAL = "".join(page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("*.md"))
MODULES = [import_module(f"iolopt.findings.{module.name}") for module in pkgutil.iter_modules(findings.__path__)]
KINDS = {
    kind
    for module in MODULES
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, findings.Finding) and not kind.__subclasses__()
}
EXAMPLES = {Any: "al", int: 3, float: 0.5, str: "al", bool: True, datetime.date: datetime.date(2026, 1, 1)}


def example(hint):
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return example(parts[0])
    if origin is dict:
        return {example(parts[0]): example(parts[1])}
    if origin in (list, tuple):
        return origin(example(part) for part in parts if part is not ...)
    return parts[0] if origin is Literal else EXAMPLES[hint]


@pytest.mark.parametrize("kind", sorted(KINDS, key=lambda kind: kind.code), ids=lambda kind: kind.code)
def test_a_finding_is_worded_listed_and_stored(kind):
    facts = {name: example(hint) for name, hint in get_type_hints(kind).items() if name != "code"}
    finding = kind(**facts)
    assert len(sentence(finding)) > 20
    assert f"`{kind.code}`" in MANUAL
    assert list(json.loads(json.dumps(plain(finding)))) == ["code", *facts]


def test_the_schema_allows_the_fields_that_later_releases_add():
    report = api.optimise(clinic_frame(10), formulas=["srkt"]).to_dict()
    for part in (report, report["data"], report["settings"], report["results"][0], report["results"][0]["findings"][0]):
        part["later"] = 1
    jsonschema.validate(report, json.loads((ROOT / "docs" / "report.schema.json").read_text()))


def test_the_schema_is_that_of_the_reports_and_holds_those_of_earlier_releases():
    published = json.loads((ROOT / "docs" / "report.schema.json").read_text())
    assert published == schema()
    jsonschema.validate(json.loads((ROOT / "tests" / "stored" / "report.json").read_text()), published)
