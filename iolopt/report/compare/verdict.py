"""One group's answer in plain words."""

from collections.abc import Iterator

from iolopt.audience import option
from iolopt.jobs.compare.ranking import POWER
from iolopt.jobs.compare.results import CompareResult, GroupComparison, Ranking
from iolopt.report.compare.words import metric_words, number, span, titles, unit
from iolopt.settings import Settings
from iolopt.stats.metric_intervals import SHARES
from iolopt.wording.phrases import counted, group_title, level_text, listed


def verdict(group: GroupComparison, settings: Settings) -> list[str]:
    """Which did best, and by how much."""
    patients = f" of {counted(group.patients, 'patient')}" if group.patients < group.eyes else ""
    subject = f"{group_title(group.group)} ({counted(group.eyes, 'eye')}{patients})"
    ranking = group.ranking
    if ranking is None:
        return [f"{subject}: {why_unranked(group)}."]
    rivals = dict.fromkeys([ranking.order[1], ranking.order[-1]])
    return [
        f"{subject}: {_conclusion(group, ranking, settings.compare.rank_by)}",
        " ".join(_lead(group, ranking.order[0], rival, settings) for rival in rivals),
    ]


def subgroup_findings(group: GroupComparison) -> Iterator[str]:
    """For each subgroup in which some formula did worse."""
    for subgroup in group.subgroups:
        if (ranking := subgroup.ranking) and ranking.worse:
            worse, first = listed(titles(group, ranking.worse)), group.result(ranking.order[0]).title
            yield f"For {subgroup.title} ({subgroup.eyes} eyes), {worse} did worse than {first}."


def margins(group: GroupComparison, settings: Settings) -> Iterator[str]:
    """What the settings `margin` and `detect` ask."""
    wanted, metric = settings.compare, settings.compare.rank_by
    pairs = [pair for pair in group.pairs if pair.metric == metric]
    if wanted.margin and group.ranking:
        unshown = {name for pair in pairs for name in (pair.a, pair.b) if name not in (pair.non_inferior or ())}
        shown = titles(group, [name for name in group.ranking.order if name not in unshown])
        yield (
            f"Non-inferior to every other formula, at a margin of {number(metric, wanted.margin)} {unit(metric)} in "
            f"{metric_words(metric)}: {listed(shown) if shown else 'none is shown to be'}."
        )
    if wanted.detect and (needed := [pair.eyes_needed for pair in pairs if pair.eyes_needed]):
        eyes = " to ".join(map(str, sorted({min(needed), max(needed)})))
        yield (
            f"To show a difference of {number(metric, wanted.detect)} {unit(metric)} in one chosen pair with "
            f"{100 * POWER:g} % power, a study like this needs about {eyes} eyes{', by pair' * (len(needed) > 1)}."
        )


def why_unranked(group: GroupComparison) -> str:
    measured = [result.title for result in group.results if result.metrics]
    if not measured:
        return "nothing could be compared"
    if len(measured) == 1:
        return f"{measured[0]} is the only formula, so there is nothing to rank"
    return "too few to say which formula is best"


def cost(group: GroupComparison) -> str | None:
    """What it costs to judge all formulas on the same eyes."""
    if not group.lost_to:
        return None
    by_count: dict[int, list[str]] = {}
    for name, count in group.lost_to.items():
        by_count.setdefault(count, []).append(group.result(name).title)
    gaps = "; ".join(f"{listed(names)} could not predict {count}" for count, names in by_count.items())
    return (
        f"Using the same eyes for every formula cost {counted(group.eyes_lost, 'eye')}: {gaps}. "
        f"To keep them, compare fewer with {option('formulas')}, {option('predictions')} or "
        f"{option('only_predictions')}."
    )


def gross_errors(group: GroupComparison) -> str | None:
    again = group.with_gross_errors
    if again is None:
        return None
    opening = f"With the {counted(again.eyes, 'gross error')} put back,"
    if not (again.changes_conclusion or again.changes_order):
        return f"{opening} the order and the conclusion stay the same."
    first, *tied = titles(group, [again.ranking.order[0], *again.ranking.tied])
    order = ", ".join(titles(group, again.ranking.order))
    if not again.changes_conclusion:
        return f"{opening} the conclusion stays the same, and the order becomes {order}."
    outcome = f"{first} cannot be told apart from {listed(tied, 'or')}" if tied else f"{first} does best"
    return f"{opening} the conclusion changes: {outcome}. The order is then {order}."


def zeroing(group: GroupComparison) -> str | None:
    columns = [text for result in group.results if (text := _zeroing_of(result))]
    if not columns:
        return None
    caution = (
        ""
        if group.compared.has(["al"]).any()
        else (" Zeroing flatters a formula in a cohort of only short or long eyes, which cannot be checked without AL.")
    )
    return f"Mean errors were zeroed: {'; '.join(columns)}.{caution}"


def _zeroing_of(result: CompareResult) -> str | None:
    if not (result.outside and result.zeroing and result.metrics):
        return None
    how = "by subtraction"
    if result.zeroing.by == "lens-shift":
        how = f"by a lens shift of {number('mean', result.zeroing.constants['shift'])} mm"
    return f"{result.title} from {number('mean', result.metrics.mean)} D {how}"


def _conclusion(group: GroupComparison, ranking: Ranking, metric: str) -> str:
    first, *others = ranking.order
    leader = group.result(first)
    assert leader.ranked
    figure = f"{metric_words(metric)} ({number(metric, leader.ranked.value(metric))} {unit(metric)})"
    best = f"the {'highest' if metric in SHARES else 'lowest'} {figure}"
    if ranking.winner:
        beaten = listed(titles(group, others))
        return f"{leader.title} did best. It had {best}, and the tests set it apart from {beaten}."
    worse = titles(group, ranking.worse)
    unsure = titles(group, ranking.tied_below_worse)
    why = f" The gap to {listed(unsure)} is larger than some of those, but less certain." if unsure else ""
    return (
        f"no single formula is clearly best. {leader.title} had {best}, but cannot be told apart from "
        f"{listed(titles(group, ranking.tied), 'or')}." + (f" {listed(worse)} did worse.{why}" if worse else "")
    )


def _lead(group: GroupComparison, first: str, rival: str, settings: Settings) -> str:
    metric = "rms" if settings.compare.rank_by in SHARES else settings.compare.rank_by
    error, share = group.pair(rival, first, metric), group.pair(first, rival, "within_0.5")
    if error.p == 1 and abs(error.difference) < 1e-9:
        return f"{group.result(rival).title} has the very same errors."
    lower, more = error.difference >= 0, share.difference >= 0
    if not lower:
        error = group.pair(first, rival, metric)
    if not more:
        share = group.pair(rival, first, share.metric)
    return (
        f"Against {group.result(rival).title}, its {metric_words(metric)} was {number(metric, error.difference)} D "
        f"{'lower' if lower else 'higher'} ({level_text(settings.level)} {span(metric, error.interval)}), with "
        f"{number(share.metric, share.difference)} {'more' if more else 'fewer'} eyes in 100 within 0.5 D "
        f"({span(share.metric, share.interval)})."
    )
