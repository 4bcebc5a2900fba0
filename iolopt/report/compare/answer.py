"""The first screen: the verdicts, then narrow tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from iolopt.jobs.compare.results import Comparison, GroupComparison, Ranking, Subgroup
from iolopt.report.common import ERROR_SIGN, group_column, metric_columns
from iolopt.report.compare.verdict import cost, gross_errors, verdict, why_unranked, zeroing
from iolopt.report.compare.words import listed, metric_label, metric_words, span, titles, unit
from iolopt.report.document import Block, Column, Paragraph, Table, columns_of
from iolopt.settings import Settings
from iolopt.stats.metric_intervals import SHARES
from iolopt.wording.phrases import group_title, level_text

GROUPS_IN_FULL = 3
# Losing more than this share of a group's eyes can change who is in it.
NOTABLE_LOSS = 0.1


def answer(run: Comparison) -> list[Block]:
    """The largest groups come in full, and the others as a line each."""
    shown = run.groups[:GROUPS_IN_FULL]
    blocks: list[Block] = [
        Paragraph(text, headline=place == 0)
        for group in shown
        for place, text in enumerate(verdict(group, run.settings))
    ]
    if len(run.groups) > len(shown):
        blocks.append(_overview(run.groups[len(shown) :]))
    blocks += _remarks(run.groups, len(shown))
    for group in shown:
        if group.ranking:
            blocks.append(_ranking(group, group.ranking, run.settings))
        elif any(result.metrics for result in group.results):
            blocks.append(_errors_as_they_are(group))
        if any(subgroup.ranking for subgroup in group.subgroups):
            blocks.append(_subgroups(group, run.settings.compare.rank_by))
    return blocks


def _remarks(groups: Sequence[GroupComparison], in_full: int) -> list[Paragraph]:
    """Each remark once, with the groups that it holds for. Past `in_full` groups, only what needs attention."""
    holders: dict[tuple[str, bool], list[str]] = {}
    for place, group in enumerate(groups):
        for text, attention in _remarks_on(group):
            if text and (attention or place < in_full):
                holders.setdefault((text, attention), []).append(group_title(group.group))
    return [
        Paragraph(f"{'; '.join(names)}: {text}" if len(groups) > 1 else text, attention)
        for (text, attention), names in sorted(holders.items(), key=lambda item: not item[0][1])
    ]


def _remarks_on(group: GroupComparison) -> Iterator[tuple[str | None, bool]]:
    yield from ((flag, True) for flag in group.flags)
    yield cost(group), group.eyes_lost > NOTABLE_LOSS * (group.eyes + group.eyes_lost)
    yield gross_errors(group), bool(group.with_gross_errors and group.with_gross_errors.changes_conclusion)
    yield zeroing(group), False
    flagged: dict[str, list[str]] = {}
    for result in group.results:
        # The doubts about constants from a handful of eyes add nothing to the group's own flag.
        for flag in result.flags if result.metric_intervals or not result.metrics else ():
            flagged.setdefault(flag, []).append(result.title)
    yield from ((f"{', '.join(names)}: {flag}", True) for flag, names in flagged.items())


def _overview(groups: Sequence[GroupComparison]) -> Table:
    column = columns_of(groups)
    columns = [
        group_column([group.group for group in groups]),
        column("eyes", "Eyes", lambda group: group.eyes, "d"),
        column("best", "Best", lambda group: _best(group, group.ranking) if group.ranking else why_unranked(group)),
    ]
    return Table("The other groups", columns, "The files have each group in full.")


def _ranking(group: GroupComparison, ranking: Ranking, settings: Settings) -> Table:
    metric, (first, *others) = settings.compare.rank_by, ranking.order
    gaps = [group.pair(first, name, metric) if metric in SHARES else group.pair(name, first, metric) for name in others]
    figures = [figures for name in ranking.order if (figures := group.result(name).ranked)]

    def figure_column(name: str) -> Column:
        return Column(
            name, metric_label(name), [row.value(name) for row in figures], ".1%" if name in SHARES else ".3f"
        )

    def gap_column(key: str, label: str, values: list[Any], style: str) -> Column:
        return Column(key, label, [None, *values], style)

    verdicts = ["tied" if name in ranking.tied else "worse" for name in others]
    columns = [
        Column("formula", "Formula", titles(group, ranking.order)),
        figure_column("rms" if metric in SHARES else "within_0.5"),
        figure_column(metric),
        gap_column("behind", "Behind", [gap.difference for gap in gaps], ".1%" if metric in SHARES else ".3f"),
        gap_column("interval", level_text(settings.level), [span(metric, gap.interval) for gap in gaps], "s"),
        gap_column("p", "p", [gap.p_adjusted for gap in gaps], ".2g"),
        Column("verdict", "Verdict", ["best" if ranking.winner else "first", *verdicts]),
    ]
    errors = "Zeroed errors on patients that the constants were not fitted to" if group.folds else "Zeroed errors"
    note = (
        f"{errors}. Behind is the gap in {metric_words(metric)} ({unit(metric)}) to the first. "
        "p is adjusted for all pairs, and the interval is not. Tied: these eyes cannot tell it from the first."
    )
    return Table(f"Ranking: {group_title(group.group)}", columns, note)


def _errors_as_they_are(group: GroupComparison) -> Table:
    results = [result for result in group.results if result.metrics]
    columns = [
        Column("formula", "Formula", [result.title for result in results]),
        *metric_columns([result.metrics for result in results], ("mean", "sd", "mae", "medae", "rms"), (0.5, 1)),
    ]
    fitted = " Constants were fitted to these very eyes, which flatters formulas with more of them."
    note = ERROR_SIGN + ("" if all(result.outside for result in results) else fitted)
    return Table(f"Prediction errors: {group_title(group.group)}", columns, note)


def _subgroups(group: GroupComparison, metric: str) -> Table:
    def best(subgroup: Subgroup) -> str:
        return _best(group, subgroup.ranking) if subgroup.ranking else "small subgroup: not tested"

    column = columns_of(group.subgroups)
    columns = [
        column("subgroup", "Subgroup", lambda subgroup: subgroup.title),
        column("eyes", "Eyes", lambda subgroup: subgroup.eyes, "d"),
        column("best", "Best", best),
    ]
    note = f"By {metric_words(metric)}. Formulas named together cannot be told apart; the others did worse."
    return Table(f"Which formula in which eyes: {group_title(group.group)}", columns, note)


def _best(group: GroupComparison, ranking: Ranking) -> str:
    tied = [ranking.order[0], *ranking.tied]
    return "no clear difference" if len(tied) == len(ranking.order) else listed(titles(group, tied), "or")
