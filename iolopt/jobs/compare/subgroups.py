"""The comparison within ranges of a measure. Nothing is zeroed again."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np

from iolopt.arrays import Bools, Floats
from iolopt.eyes import DESCRIBING, Eyes
from iolopt.jobs.compare.ranking import Field
from iolopt.jobs.compare.results import Ranking, Subgroup
from iolopt.stats.against_leader import LargestByChance, excess_error


def compare_subgroups(eyes: Eyes, whole: Field) -> list[Subgroup]:
    """All subgroups are one family of tests, or some subgroup would often have a verdict by chance."""
    parts, rng = list(_untested(eyes, whole)), np.random.default_rng(whole.settings.seed)
    tested = [subgroup.members for subgroup, field in parts if field.testable and not subgroup.small]
    chance = LargestByChance(whole.stacked, whole.units, tested, rng) if tested else None
    return [_tested(part, field, chance) if chance and not part.small else part for part, field in parts]


def _tested(subgroup: Subgroup, field: Field, chance: LargestByChance) -> Subgroup:
    (leader, *others), level = field.order(), field.settings.level
    tests = {name: excess_error(field.errors[name], field.errors[leader], field.units, level) for name in others}
    pairs = [field.pair(name, leader, "mae", test, chance.adjusted(test.p)) for name, test in tests.items()]
    tied = [pair.a for pair in pairs if pair.difference <= 0 or pair.p_adjusted > 1 - level]
    return replace(subgroup, pairs=pairs, ranking=Ranking([leader, *others], tied, None if tied else leader))


def _untested(eyes: Eyes, whole: Field) -> Iterator[tuple[Subgroup, Field]]:
    settings = whole.settings
    for measure, edges in asdict(settings.compare.edges).items():
        for low, high, words, members in _ranges(eyes.measure(measure), sorted(set(edges))):
            if count := int(members.sum()):
                field = whole.take(members)
                small = count < settings.compare.small_subgroup or not field.enough
                title = f"{DESCRIBING[measure].label} {words} {DESCRIBING[measure].unit}"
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
