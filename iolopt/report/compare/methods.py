"""A manuscript's methods paragraph, which says what this run did and nothing else, and its results paragraphs."""

from collections.abc import Iterator

from iolopt.cohort.screening import LIMIT_IN_SDS, SMALLEST_LIMIT
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.intake.ledger import FOLLOW_UP, GROSS_ERROR, LOW_ACUITY
from iolopt.jobs.compare.results import Comparison
from iolopt.report.compare.manuscript import exclusion_counts
from iolopt.report.compare.verdict import gross_errors, subgroup_findings, verdict
from iolopt.report.compare.words import counted, listed, metric_words
from iolopt.wording.phrases import level_text

MEASURES = {"al": "axial length", "k": "corneal power (at the index 1.3375)", "acd": "anterior chamber depth"}
ZEROED_BY = {
    "constants": "by refitting the constants for the least squared error with zero mean",
    "lens-shift": "by shifting the lens position in a thin-lens eye anchored to each prediction",
    "subtraction": "by subtracting the mean",
}


def methods_paragraph(run: Comparison) -> str:
    parts = [*_eyes(run), *_formulas(run), *_tests(run), *_subgroups(run), *_solvers(run)]
    return " ".join([*parts, f"The analysis used iolopt {run.version} with the seed {run.settings.seed}."])


def results_paragraphs(run: Comparison) -> list[str]:
    return [
        " ".join(filter(None, [*verdict(group, run.settings), *subgroup_findings(group), gross_errors(group)]))
        for group in run.groups
    ]


def _eyes(run: Comparison) -> Iterator[str]:
    analysed = counted(sum(group.eyes for group in run.groups), "eye")
    if counts := exclusion_counts(run):
        causes = listed(f"{cause} ({count})" for cause, count in counts.items())
        yield f"We analysed {analysed}, after leaving out {sum(counts.values())}, in this order: {causes}."
    else:
        yield f"We analysed {analysed}, and left none out."
    if FOLLOW_UP in counts:
        first, last = run.settings.follow_up_weeks
        yield f"The refraction had to be made {first:g} to {last:g} weeks after surgery."
    if LOW_ACUITY in counts:
        yield f"The corrected decimal acuity had to be at least {run.settings.minimum_acuity:g}."
    if GROSS_ERROR in counts:
        yield (
            f"A gross error is an eye that every formula missed by more than {SMALLEST_LIMIT:g} D and "
            f"{LIMIT_IN_SDS} robust SD."
        )
    if len(run.groups) > 1:
        yield f"They were analysed in {len(run.groups)} separate groups, by {listed(run.groups[0].group)}."
    if run.settings.pool:
        yield f"Eyes were pooled whatever their {listed(run.settings.pool)}."
    if run.settings.compare.one_eye_per_patient:
        yield "One eye of each patient in a group was drawn at random."
    elif any(group.patients < group.eyes for group in run.groups):
        yield "Some patients gave both eyes, so intervals and tests take the patient as the unit."
    else:
        yield "No fellow eyes were identified, and eyes were taken to be independent."


def _formulas(run: Comparison) -> Iterator[str]:
    yield "The prediction error is the achieved minus the predicted spherical equivalent."
    if fitted := dict.fromkeys(result.title for result in run.results if result.constants):
        aim = OBJECTIVES[run.settings.objective].title
        yield f"The constants of {listed(fitted)} were optimised on these eyes for {aim}."
    if columns := dict.fromkeys(result.title for result in run.results if result.outside and result.metrics):
        yield f"The predictions of {listed(columns)} were taken from the data."
    for way, words in ZEROED_BY.items():
        if zeroed := dict.fromkeys(row.title for row in run.results if row.zeroing and row.zeroing.by == way):
            yield f"The mean error of {listed(zeroed)} was zeroed {words}."
    if any(group.folds for group in run.groups):
        folds = listed(map(str, sorted({group.folds for group in run.groups if group.folds})), "or")
        yield (
            f"For out-of-fold errors, patients were split into {folds} folds, and each fold was predicted with "
            "the fit and the zeroing from the others."
        )
    if any(result.metric_intervals for result in run.results):
        yield (
            f"{level_text(run.settings.level)}s come from the jackknife, with Wilson's method for shares and "
            "Woodruff's for medians."
        )


def _tests(run: Comparison) -> Iterator[str]:
    ranked = [group for group in run.groups if group.ranking]
    if not ranked:
        return
    errors = listed(dict.fromkeys("out of fold" if group.folds else "on the whole set" for group in ranked), "or")
    yield (
        f"Formulas were compared on the same eyes, after zeroing, {errors}. They were ranked by the "
        f"{metric_words(run.settings.compare.rank_by)}. Pairs were compared in SD by the Morgan-Pitman test with an "
        "HC4 standard error; in RMS and mean absolute error, and in mean error before zeroing, by a symmetric "
        f"bootstrap-t test; in median absolute error by a percentile bootstrap "
        f"(at least {run.resamples} resamples each); and "
        "in shares by McNemar's test with continuity correction. P-values are two-sided and adjusted within each "
        f"metric by Hommel's method (Holm's for shares), with significance at {1 - run.settings.level:g}. Absolute "
        "errors were also compared by Friedman's test, followed by Wilcoxon's signed-rank tests with Bonferroni's "
        "adjustment."
    )
    if any(group.with_gross_errors for group in ranked):
        yield "The ranking was repeated with the gross errors put back."
    if untested := len(run.groups) - len(ranked):
        yield f"No tests were possible in {counted(untested, 'group')}."


def _subgroups(run: Comparison) -> Iterator[str]:
    subgroups = [subgroup for group in run.groups for subgroup in group.subgroups]
    if subgroups:
        measures = listed(dict.fromkeys(MEASURES[subgroup.measure] for subgroup in subgroups))
        yield f"Errors were not zeroed again within subgroups of {measures}."
    if any(subgroup.pairs for subgroup in subgroups):
        yield (
            f"Subgroups of at least {run.settings.compare.small_subgroup} eyes were tested on the ranking's metric, "
            "with one adjustment across all of their pairs."
        )


def _solvers(run: Comparison) -> Iterator[str]:
    if run.solvers:
        swarm, first = run.settings.pso, run.solvers[0]
        others = ", and by trust-region-reflective and interior-point solvers" if len(first.runs) > 1 else ""
        yield (
            f"Constants were also sought by a swarm of {swarm.particles} particles (inertia {swarm.inertia:g}, "
            f"c1 = {swarm.c1:g}, c2 = {swarm.c2:g}) from {counted(first.seeds, 'seed')}{others}."
        )
