"""Tables as a journal prints them: a figure and its interval to a cell, and a column to a formula."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from operator import sub

from iolopt.cohort.describe import describe
from iolopt.cohort.groups import Group
from iolopt.jobs.compare.results import CompareResult, Comparison, GroupComparison
from iolopt.report.common import ERROR_SIGN, cohort_table, group_column, remarks
from iolopt.report.compare.words import (
    ALL_METRICS,
    cell,
    figure_cell,
    metric_label,
    metric_words,
    p_text,
    titles,
    unit,
)
from iolopt.report.document import Column, Table, columns_of
from iolopt.report.methods import exclusion_counts
from iolopt.stats.metric_intervals import Figures
from iolopt.stats.paired import TESTED
from iolopt.wording.phrases import constants_text, level_text, listed

Groups = Sequence[GroupComparison]

VIEWS: dict[str, tuple[str, Callable[[CompareResult], Figures | None]]] = {
    "as_is": ("Prediction errors as they are", lambda result: result.as_is),
    "zeroed": ("Prediction errors with each mean zeroed", lambda result: result.zeroed),
    "out_of_fold": ("Zeroed prediction errors, out of fold", lambda result: result.out_of_fold),
    "unfitted": ("Prediction errors with the constants as given", lambda result: result.unfitted),
}


def manuscript_tables(run: Comparison, groups: Groups) -> list[Table]:
    tables = [
        cohort_table([describe(Group(group.group, group.compared)) for group in groups if group.eyes]),
        *(_errors(run, groups, view) for view in VIEWS),
        _pairs(run, groups),
        _friedman(groups),
        _subgroups(run, groups),
        _subgroup_tests(run, groups),
    ]
    return [table for table in tables if len(table)]


def exclusions_table(run: Comparison) -> Table:
    counts = exclusion_counts(run)
    if unpooled := run.data.used - run.overall.eyes:
        counts["from the overall result only, with their groups"] = unpooled
    columns = [
        Column("step", "Step", ["Read", *(f"Left out: {cause}" for cause in counts)]),
        Column("left_out", "Eyes left out", [None, *counts.values()], "d"),
        Column("remaining", "Eyes remaining", list(accumulate(counts.values(), sub, initial=run.data.rows)), "d"),
    ]
    return Table("From the file to the comparison", columns, name="table_exclusions")


def constants_table(run: Comparison) -> Table:
    results = [result for result in run.fits if result.zeroing]
    column = columns_of(results)
    columns = [
        group_column([result.group for result in results]),
        column("formula", "Formula", lambda row: row.title),
        column("eyes", "Eyes", lambda row: row.eyes, "d"),
        column("fitted", "As fitted", lambda row: row.constants and constants_text(row.formula, row.constants)),
        column("status", "Status", lambda row: "flagged" if row.flags else ""),
        column("zeroed_by", "Zeroed by", lambda row: row.zeroing.by.replace("-", " ")),
        column(
            "zeroed",
            "For zero mean",
            lambda row: constants_text("" if row.outside else row.formula, row.zeroing.constants),
        ),
    ]
    note = "A shift is in mm and an offset in dioptres. For constants to enter in a biometer, run iolopt optimise."
    said = remarks(((row.group, row.formula, [*row.flags, *row.notes]) for row in results), attention=False)
    note = " ".join([note, *(paragraph.text for paragraph in said)])
    return Table("Constants and zeroing", columns, note, "table_constants")


def _errors(run: Comparison, groups: Groups, view: str) -> Table:
    title, figures = VIEWS[view]
    rows = [(group, metric) for group in groups if any(map(figures, group.results)) for metric in ALL_METRICS]
    columns = [
        group_column([group.group for group, _ in rows]),
        Column("metric", "Metric", [f"{metric_label(metric)} ({unit(metric)})" for _, metric in rows]),
        *(
            Column(name, title, [figure_cell(figures(group.result(name)), metric) for group, metric in rows])
            for name, title in _titles(run).items()
        ),
    ]
    return Table(title, columns, f"{ERROR_SIGN} {_brackets(run)}", f"table_{view}")


def _pairs(run: Comparison, groups: Groups) -> Table:
    metric = run.settings.compare.rank_by
    rows = [(group, pair) for group in groups for pair in group.pairs if pair.metric == metric]
    # Zeroed errors have no mean to compare.
    p = {
        (id(group), pair.a, pair.b, pair.metric): p_text(pair.p_adjusted)
        for group in groups
        for pair in (*group.pairs, *(pair for pair in group.pairs_as_is if pair.metric == "mean"))
    }
    columns = [
        group_column([group.group for group, _ in rows]),
        Column("pair", "Pair", [" − ".join(titles(group, (pair.a, pair.b))) for group, pair in rows]),
        Column(
            "difference",
            f"Difference in {metric_label(metric)} ({unit(metric)})",
            [cell(metric, pair.difference, pair.interval) for _, pair in rows],
        ),
        *(
            Column(
                f"p_{name}",
                f"p {metric_label(name)}",
                [p.get((id(group), pair.a, pair.b, name)) for group, pair in rows],
            )
            for name in TESTED
        ),
    ]
    if run.settings.compare.margin:
        shown = [listed(titles(group, pair.non_inferior)) if pair.non_inferior else "neither" for group, pair in rows]
        columns.append(Column("non_inferior", "Non-inferior", shown))
    if run.settings.compare.detect:
        columns.append(Column("eyes_needed", "Eyes needed", [pair.eyes_needed for _, pair in rows], "d"))
    note = (
        "p-values are adjusted within each metric. The mean is tested on the errors as they are, and the others on "
        f"the errors behind the ranking. {_brackets(run)}"
    )
    return Table("Pairwise tests", columns, note, "table_pairs")


def _friedman(groups: Groups) -> Table:
    rows: list[tuple[dict[str, str], str, float, float | None]] = []
    for group in groups:
        if test := group.friedman:
            rows.append((group.group, f"All (χ² = {test.statistic:.2f}, {test.degrees} df)", test.p, None))
            for pair in test.pairs:
                rows.append((group.group, " − ".join(titles(group, (pair.a, pair.b))), pair.p, pair.p_adjusted))
    column = columns_of(rows)
    columns = [
        group_column([row[0] for row in rows]),
        column("formulas", "Formulas", lambda row: row[1]),
        column("p", "p", lambda row: p_text(row[2])),
        column("p_adjusted", "Adjusted p", lambda row: None if row[3] is None else p_text(row[3])),
    ]
    note = "Pairs have Wilcoxon's signed-rank test with Bonferroni's adjustment. Read them only if all formulas differ."
    return Table("Friedman's test of the absolute errors", columns, note, "table_friedman")


def _subgroups(run: Comparison, groups: Groups) -> Table:
    metric = run.settings.compare.rank_by
    rows = [(group, subgroup) for group in groups for subgroup in group.subgroups]
    column = columns_of(subgroup for _, subgroup in rows)
    columns = [
        group_column([group.group for group, _ in rows]),
        column("subgroup", "Subgroup", lambda subgroup: subgroup.title + " (small)" * subgroup.small),
        column("eyes", "Eyes", lambda subgroup: subgroup.eyes, "d"),
        *(
            Column(name, title, [figure_cell(subgroup.figures.get(name), metric) for _, subgroup in rows])
            for name, title in _titles(run).items()
        ),
    ]
    note = f"Errors were zeroed on the whole group, and not again. Small subgroups were not tested. {_brackets(run)}"
    return Table(f"The {metric_words(metric)} ({unit(metric)}) by subgroup", columns, note, "table_subgroups")


def _subgroup_tests(run: Comparison, groups: Groups) -> Table:
    rows = [(group, subgroup, pair) for group in groups for subgroup in group.subgroups for pair in subgroup.pairs]
    column = columns_of(pair for _, _, pair in rows)
    columns = [
        group_column([row[0].group for row in rows]),
        Column("subgroup", "Subgroup", [row[1].title for row in rows]),
        Column("pair", "Pair", [" − ".join(titles(group, (pair.a, pair.b))) for group, _, pair in rows]),
        column("difference", "Difference in MAE (D)", lambda pair: cell("mae", pair.difference, pair.interval)),
        column("p_adjusted", "Adjusted p", lambda pair: p_text(pair.p_adjusted)),
    ]
    note = f"p is adjusted for every pair in every subgroup, and the interval is not. {_brackets(run)}"
    return Table("Each formula against the first of each subgroup", columns, note, "table_subgroup_tests")


def _titles(run: Comparison) -> dict[str, str]:
    return {result.formula: result.title for result in run.groups[0].results}


def _brackets(run: Comparison) -> str:
    return f"Brackets hold {level_text(run.settings.level)}s by {run.settings.cluster or 'patient'}."
