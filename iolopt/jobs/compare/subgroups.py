"""The comparison within ranges of axial length, corneal power and chamber depth. Nothing is zeroed again."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.eyes import Eyes
from iolopt.jobs.compare.ranking import Field, enough_to_test
from iolopt.jobs.compare.results import Subgroup
from iolopt.stats.paired import adjusted

UNITS = {"al": "mm", "k": "D", "acd": "mm"}


def compare_subgroups(eyes: Eyes, whole: Field) -> list[Subgroup]:
    """The pairs of all subgroups are one family of tests, or some subgroup would often have a winner by chance."""
    metric = whole.settings.compare.rank_by
    parts = list(_untested(eyes, whole))
    tested = [field for subgroup, field in parts if field.testable and not subgroup.small]
    tests = [field.tests([metric], len(tested))[metric] if field in tested else [] for _, field in parts]
    p_adjusted = iter(adjusted(metric, [test for own in tests for test in own]))
    subgroups = []
    for (subgroup, field), own in zip(parts, tests, strict=True):
        pairs = field.named(metric, own, [next(p_adjusted) for _ in own]) if own else []
        subgroups.append(replace(subgroup, pairs=pairs, ranking=field.ranking(pairs) if pairs else None))
    return subgroups


def _untested(eyes: Eyes, whole: Field) -> Iterator[tuple[Subgroup, Field]]:
    settings = whole.settings
    for measure, edges in asdict(settings.compare.edges).items():
        for low, high, words, members in _ranges(eyes.measure(measure), sorted(set(edges))):
            if count := int(members.sum()):
                field = whole.take(members)
                small = count < settings.compare.small_subgroup or not enough_to_test(field.patient)
                title = f"{measure.upper()} {words} {UNITS[measure]}"
                yield Subgroup(measure, low, high, title, count, small, field.figures, None, [], members), field


def _ranges(values: Floats, edges: list[float]) -> Iterator[tuple[float | None, float | None, str, Bools]]:
    """A value on an edge goes upwards, except that the last of several edges closes the range below it."""
    if not edges:
        return
    values = np.round(values, 6)  # K comes back from a radius
    first, last = edges[0], edges[-1]
    yield None, first, f"below {first:g}", values < first
    if first == last:
        yield last, None, f"from {last:g}", values >= last
        return
    for low, high in pairwise(edges):
        yield low, high, f"{low:g} to {high:g}", (values >= low) & (values <= high if high == last else values < high)
    yield last, None, f"above {last:g}", values > last
