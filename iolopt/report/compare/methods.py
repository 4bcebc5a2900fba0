"""A manuscript's methods paragraph, which says what this run did and nothing else, and its results paragraphs."""

from collections.abc import Iterator

from iolopt.eyes import DESCRIBING
from iolopt.findings.jobs import NotPooled
from iolopt.fitting.objectives import OBJECTIVES
from iolopt.formulas import CLINIC
from iolopt.jobs.compare.ranking import POWER
from iolopt.jobs.compare.results import Comparison, GroupComparison
from iolopt.report.compare.verdict import gross_errors, margins, subgroup_findings, verdict
from iolopt.report.compare.words import metric_words
from iolopt.report.methods import PREDICTION_ERROR, choice_of_eyes, fixed_constants, software
from iolopt.stats.paired import FEW_UNITS
from iolopt.wording import sentences
from iolopt.wording.phrases import counted, level_text, listed

MEASURES = {
    "al": "axial length",
    "k": "corneal power (at the index 1.3375)",
    "acd": "anterior chamber depth",
    "age": "age",
    "target": "target refraction",
}
ZEROED_BY = {
    "constants": "by refitting the constants for the least squared error with zero mean",
    "lens-shift": "by shifting the lens position in a thin-lens eye anchored to each prediction",
    "subtraction": "by subtracting the mean",
}


def methods_paragraph(run: Comparison) -> str:
    parts = [*_eyes(run), *_formulas(run), *_tests(run), *_subgroups(run), *_solvers(run)]
    return " ".join([*parts, software(run)])


def results_paragraphs(run: Comparison) -> list[str]:
    return [
        " ".join(
            filter(
                None,
                [
                    *verdict(group, run.settings),
                    *_not_pooled(group),
                    *margins(group, run.settings),
                    *subgroup_findings(group),
                    gross_errors(group),
                ],
            )
        )
        for group in run.views
    ]


def _not_pooled(group: GroupComparison) -> list[str]:
    return sentences(finding for finding in group.findings if isinstance(finding, NotPooled))


def _eyes(run: Comparison) -> Iterator[str]:
    yield from choice_of_eyes(run)
    if (strata := len({(*fit.group.values(),) for fit in run.fits})) > 1:
        yield (
            f"{'Constants were fitted and errors' if any(fit.constants for fit in run.fits) else 'Errors'} were zeroed "
            f"within each of {strata} groups, by {listed(run.fits[0].group)}. The errors of "
            f"{counted(run.overall.eyes, 'eye')} were then pooled."
        )
        yield from _not_pooled(run.overall.whole)
    if cluster := run.settings.cluster:
        yield f"Intervals and tests take each {cluster} as the unit, to speak beyond those in the study."
    if run.settings.compare.one_eye_per_patient:
        yield "One eye of each patient in a group was drawn at random."
    elif cluster:
        return
    elif any(group.patients < group.eyes for group in run.views):
        yield "Some patients gave both eyes, so intervals and tests take the patient as the unit."
    else:
        yield "No fellow eyes were identified, and eyes were taken to be independent."


def _formulas(run: Comparison) -> Iterator[str]:
    yield PREDICTION_ERROR
    if fitted := dict.fromkeys(result.title for result in run.fits if result.constants):
        aim = OBJECTIVES[run.settings.objective].title
        yield f"The constants of {listed(fitted)} were optimised on these eyes for {aim}."
        yield from fixed_constants(run)
    if given := dict.fromkeys(result.title for result in run.results if result.unfitted):
        yield f"The errors of {listed(given)} are also given with constants that were not fitted."
    if any(result.formula == CLINIC and not result.outside and result.eyes for result in run.fits):
        yield "The clinic's own formula was learned from all lenses, and only ever predicted patients it had not seen."
    if columns := dict.fromkeys(result.title for result in run.results if result.outside and result.metrics):
        yield f"The predictions of {listed(columns)} were taken from the data."
    for way, words in ZEROED_BY.items():
        if zeroed := [row for row in run.fits if row.zeroing and row.zeroing.by == way]:
            names = dict.fromkeys(row.title for row in zeroed)
            some = len(zeroed) < sum(row.title in names for row in run.fits if row.zeroing)
            where = f", in {counted(len({(*row.group.values(),) for row in zeroed}), 'group')}" * some
            yield f"The mean error of {listed(names)} was zeroed {words}{where}."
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
    ranked = [group for group in run.views if group.ranking]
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
    if any("medae" not in {pair.metric for pair in group.pairs} for group in ranked):
        yield f"Medians were not tested where there were fewer than {FEW_UNITS} units."
    if any(group.folds for group in ranked):
        yield "A formula was called worse only if it was also behind with constants from all the eyes."
    if run.settings.compare.margin:
        yield f"A formula was non-inferior if its difference's interval stayed within {run.settings.compare.margin:g}."
    if run.settings.compare.detect:
        yield (
            f"Sample sizes for a difference of {run.settings.compare.detect:g} and {100 * POWER:g} % power were scaled "
            "from the width of each pair's interval."
        )
    if any(group.with_gross_errors for group in ranked):
        yield "The ranking was repeated with the gross errors put back."
    if untested := sum(not group.ranking for group in run.groups):
        yield f"No tests were possible in {counted(untested, 'group')}."


def _subgroups(run: Comparison) -> Iterator[str]:
    subgroups = [subgroup for group in run.views for subgroup in group.subgroups]
    if subgroups:
        measures = listed(
            dict.fromkeys(
                MEASURES.get(subgroup.measure) or DESCRIBING[subgroup.measure].label for subgroup in subgroups
            )
        )
        yield f"Errors were not zeroed again within subgroups of {measures}."
    if any(subgroup.pairs for subgroup in subgroups):
        yield (
            f"In subgroups of at least {run.settings.compare.small_subgroup} eyes, each formula's absolute errors were "
            "compared with those of the first in the ranking's metric, by a paired t test with a jackknife standard "
            "error. A single-step max-T adjustment allowed for every pair in every subgroup."
        )


def _solvers(run: Comparison) -> Iterator[str]:
    if run.solvers:
        swarm, first = run.settings.pso, run.solvers[0]
        others = ", and by trust-region-reflective and interior-point solvers" if len(first.runs) > 1 else ""
        yield (
            f"Constants were also sought by a swarm of {swarm.particles} particles (inertia {swarm.inertia:g}, "
            f"c1 = {swarm.c1:g}, c2 = {swarm.c2:g}) from {counted(first.seeds, 'seed')}{others}."
        )
