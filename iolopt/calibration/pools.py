"""Which groups learn from each other, and their eyes as one table for the clinic's model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from iolopt.arrays import Bools, Floats, Ints, positions_by_code
from iolopt.calibration.changes import day_numbers
from iolopt.calibration.fit import FEWEST_EYES, near_zero_power
from iolopt.calibration.staff import Staff
from iolopt.calibration.verdict import reasons_to_withhold, stray_automatic
from iolopt.cohort.groups import Group, shared_labels
from iolopt.cohort.lengths import unusual_range
from iolopt.elp.clinic import Circumstances, ClinicModel, Start, learn_clinic
from iolopt.eyes import Eyes
from iolopt.settings import Settings

# These keep the time of a run in step with its eyes. Further lenses form pools of their own.
MOST_LENSES = 24
MOST_BIOMETERS = 12
# A group with more eyes has nothing to gain, and this many of them teach the others all they can.
PLENTY = 3000

Labels = dict[str, str]


def lens_of(labels: Labels) -> Labels:
    """All but the biometer. Groups that `group_by` keeps apart share an offset no more than two lenses do."""
    return {column: value for column, value in labels.items() if column != "biometer"}


@dataclass(frozen=True, eq=False)
class Pool:
    groups: list[Group]
    settings: Settings

    @cached_property
    def eyes(self) -> Eyes:
        return Eyes.stacked([group.eyes for group in self.groups])

    @cached_property
    def group(self) -> Ints:
        """Each eye's position in `groups`."""
        return np.repeat(np.arange(len(self.groups)), [len(group.eyes) for group in self.groups])

    @cached_property
    def days(self) -> Floats:
        return day_numbers(self.eyes)

    @cached_property
    def lenses(self) -> list[Labels]:
        return list({tuple(lens.values()): lens for group in self.groups for lens in [lens_of(group.labels)]}.values())

    @cached_property
    def biometers(self) -> list[str | None]:
        return _largest_biometers(self.groups)

    @cached_property
    def staff(self) -> Staff:
        named = "surgeon" in self.eyes.labels and "surgeon" not in self.groups[0].labels
        names = self.eyes.labels["surgeon"] if named else np.full(len(self.eyes), "", dtype=object)
        return Staff(names, self.days)

    @cached_property
    def labels(self) -> Labels:
        return shared_labels(self.groups)

    @cached_property
    def parts(self) -> list[list[Labels]]:
        """Its lenses and its biometers, where there are several."""
        return [kind for kind in (self.lenses, [{"biometer": name or ""} for name in self.biometers]) if len(kind) > 1]

    def untried(self) -> list[Group]:
        """Each lens on each biometer that it has no eyes with."""
        none, tried = self.eyes.take(np.empty(0, dtype=np.intp)), [group.labels for group in self.groups]
        pairs = [lens | {"biometer": name} for lens in self.lenses for name in self.biometers if name]
        return [Group({column: pair[column] for column in tried[0]}, none) for pair in pairs if pair not in tried]

    def members(self, labels: Labels) -> Bools:
        return np.array([labels.items() <= group.labels.items() for group in self.groups])[self.group]

    def codes(self, labels: Labels) -> tuple[int, int, int]:
        """Of a lens on a biometer, whether or not they have eyes together."""
        pairing = self._pairings.index(labels) if labels in self._pairings else -1
        return self.lenses.index(lens_of(labels)), self.biometers.index(labels.get("biometer")), pairing

    def surgeons_today(self, lens: int) -> Floats:
        """The share of each one with a term."""
        return self._timeless.surgeons[:, self.staff.today(self._timeless.lens == lens)].mean(axis=1)

    def circumstances(self, times: Sequence[Floats]) -> Circumstances:
        return self._timeless._replace(times=np.array(times, dtype=float).reshape(len(times), len(self.group)))

    def learn(self, start: Start, times: Sequence[Floats], eyes: Eyes | None = None) -> ClinicModel:
        """From at most PLENTY eyes of each group and period. `eyes` replace the pool's, and may lack an outcome."""
        eyes, of = eyes or self.eyes, self.circumstances(times)
        chosen = np.flatnonzero(~np.isnan(eyes.seq) & ~stray_automatic(self.eyes, self.settings))
        if len(chosen) > PLENTY:
            periods = 2 ** np.arange(len(times)) @ (of.times == 1)
            strata = np.unique((self.group * 2 ** len(times) + periods)[chosen], return_inverse=True)[1]
            chosen = np.sort(
                np.concatenate([spread_sample(eyes, chosen[own], PLENTY) for own in positions_by_code(strata)])
            )
        if len(chosen) < len(eyes):
            eyes, of = eyes.take(chosen), of.take(chosen)
        return learn_clinic(eyes, of, start, (len(self.lenses), len(self.biometers), len(self._pairings)))

    @cached_property
    def _pairings(self) -> list[Labels]:
        """The groups with enough eyes to show that the lens does otherwise on this biometer than the others do."""
        if len(self.lenses) < 2 or len(self.biometers) < 2:
            return []
        return [group.labels for group in self.groups if len(group.eyes) >= FEWEST_EYES]

    @cached_property
    def _timeless(self) -> Circumstances:
        lens, biometer, pairing = np.array([self.codes(group.labels) for group in self.groups]).T[:, self.group]
        surgeons = np.array([self.staff.eyes_of[name] for name in self.staff.with_terms], dtype=float)
        return Circumstances(
            lens, biometer, pairing, surgeons.reshape(len(surgeons), len(lens)), np.empty((0, len(lens)))
        )


def form_pools(groups: Sequence[Group], settings: Settings) -> list[Pool]:
    """A lens that is not like the rest learns from its own eyes alone, so that it cannot bend the others' constants."""
    usual, by_lens = _largest_biometers(groups)[:MOST_BIOMETERS], defaultdict(list)
    pools = [Pool([group], settings) for group in groups if group.labels.get("biometer") not in usual]
    for group in groups:
        if group.labels.get("biometer") in usual:
            by_lens[tuple(lens_of(group.labels).items())].append(group)
    ordinary = []
    for labels, own in by_lens.items():
        pool = Pool(own, settings)
        odd = near_zero_power(pool.eyes) or unusual_range(pool.eyes.al) or reasons_to_withhold(pool.eyes, settings)
        if odd or ("lens", "") in labels:
            pools.append(pool)
        else:
            ordinary.append(own)
    count = -(-len(ordinary) // MOST_LENSES)
    shared = [[group for own in ordinary[first::count] for group in own] for first in range(count)]
    return [*(Pool(own, settings) for own in shared), *pools]


def spread_sample(eyes: Eyes, among: Ints, most: int) -> Ints:
    """Evenly along the axial lengths, so that neither chance nor the order of the rows has a say."""
    if len(among) <= most:
        return among
    order = np.lexsort((eyes.seq[among], eyes.r[among], eyes.al[among]))
    return among[order[((np.arange(most) + 0.5) * len(among) / most).astype(np.intp)]]


def _largest_biometers(groups: Sequence[Group]) -> list[str | None]:
    sizes: Counter[str | None] = Counter()
    for group in groups:
        sizes[group.labels.get("biometer")] += len(group.eyes)
    return [name for name, _ in sizes.most_common()]
