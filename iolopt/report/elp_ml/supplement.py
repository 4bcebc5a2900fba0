"""Tables S1 to S9 of the supplement to Li, Stein and Nallasamy (2022), for the user's eyes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from iolopt.elp.arms import LEARNED_ARMS
from iolopt.elp.tables import LONG, SHORT, Supplement
from iolopt.jobs.elp_ml.results import LearningResult
from iolopt.report.common import ERROR_SIGN
from iolopt.report.document import Column, Table
from iolopt.report.elp_ml.rows import ARM_TITLES, rows_of
from iolopt.wording.phrases import constants_text

BEFORE = {"elp_f": "ELP_F", "elp_bc": "ELP_BC", "elp_ml": "ELP_ML"}
BANDS = {"short": f"below {SHORT:g}", "medium": f"{SHORT:g} to {LONG:g}", "long": f"above {LONG:g}"}


def nine_tables(results: Sequence[LearningResult]) -> list[Table]:
    before = "In mm: the formula's own position, the back-calculated one where it exists, and the learned one."
    after = {arm: ARM_TITLES[arm] for arm in LEARNED_ARMS}
    return [
        _constants(results),
        Table("S2. Lens positions", _positions(results, BEFORE), before, "s2_positions_before"),
        _coefficients(results),
        Table("S4. Lens positions of the learned arms", _positions(results, after), "In mm.", "s4_positions_after"),
        _mean_errors(results),
        _median_errors(results),
        _friedman(results),
        _pairs(results),
        _by_length(results),
    ]


def _rows(
    results: Sequence[LearningResult], parts: Callable[[Supplement], Iterable[Any]]
) -> tuple[list[Column], Callable[..., Column]]:
    return rows_of(results, lambda result: parts(result.supplement) if result.supplement else ())


def _constants(results: Sequence[LearningResult]) -> Table:
    names, column = rows_of(results, lambda result: [result])
    columns = [
        column("eyes", "Training eyes", lambda row: len(row.fit.eyes), "d"),
        column("constants", "Constants", lambda row: constants_text(row.formula, row.constants)),
        column("mean", "Mean error", lambda row: row.supplement.coefficients["original"].training_mean_error, "+.6f"),
    ]
    return Table("S1. Optimised constants", names + columns, "In the training eyes.", "s1_constants")


def _positions(results: Sequence[LearningResult], titles: Mapping[Any, str]) -> list[Column]:
    names, column = _rows(results, lambda own: [(title, own.positions[name]) for name, title in titles.items()])
    return [
        *names,
        column("position", "Position", lambda row: row[0]),
        column("training_mean", "Training mean", lambda row: row[1].training.mean, ".2f"),
        column("training_sd", "Training SD", lambda row: row[1].training.sd, ".2f"),
        column("held_out_mean", "Held-out mean", lambda row: row[1].held_out.mean, ".2f"),
        column("held_out_sd", "Held-out SD", lambda row: row[1].held_out.sd, ".2f"),
    ]


def _coefficients(results: Sequence[LearningResult]) -> Table:
    names, column = _rows(
        results, lambda own: [(arm, own.coefficients[arm]) for arm in LEARNED_ARMS if arm != "direct"]
    )
    columns = [
        column("arm", "Arm", lambda row: ARM_TITLES[row[0]]),
        column("c1", "c1", lambda row: None if row[0] == "ml_lr" else row[1].c1, ".2f"),
        column("c2", "c2", lambda row: None if row[0] == "formula_lr" else row[1].c2, ".2f"),
        column("c3", "c3", lambda row: row[1].c3, ".2f"),
        column("mean", "Mean error in training", lambda row: row[1].training_mean_error, "+.6f"),
    ]
    note = "The lens position is c1 × ELP_F + c2 × ELP_ML + c3, with the constants of S1."
    return Table("S3. Coefficients", names + columns, note, "s3_coefficients")


def _mean_errors(results: Sequence[LearningResult]) -> Table:
    names, column = rows_of(results, lambda result: result.arms.items())
    columns = [
        column("arm", "Arm", lambda row: ARM_TITLES[row[0]]),
        column("mean", "Mean", lambda row: row[1].mean, "+.3f"),
        column("sd", "SD", lambda row: row[1].sd, ".3f"),
    ]
    return Table("S5. Held-out mean error and SD", names + columns, ERROR_SIGN, "s5_mean_error")


def _median_errors(results: Sequence[LearningResult]) -> Table:
    names, _ = rows_of(results, lambda result: [result])
    columns = [Column(arm, title, [row.arms[arm].medae for row in results], ".3f") for arm, title in ARM_TITLES.items()]
    return Table("S6. Held-out median absolute error", names + columns, "In dioptres.", "s6_median_absolute_error")


def _friedman(results: Sequence[LearningResult]) -> Table:
    names, column = _rows(results, lambda own: own.tests)
    columns = [
        column("arms", "Arms", lambda row: "all five" if "direct" in row.arms else "published four"),
        column("statistic", "Chi-square", lambda row: row.statistic, ".2f"),
        column("p", "p", lambda row: row.p, ".3g"),
    ]
    return Table("S7. Friedman's test", names + columns, "On held-out absolute errors, by patient.", "s7_friedman")


def _pairs(results: Sequence[LearningResult]) -> Table:
    def pairs(own: Supplement) -> list[Any]:
        published, every = own.tests
        among_four = {(pair.a, pair.b): pair.p_adjusted for pair in published.pairs}
        return [(pair, among_four.get((pair.a, pair.b))) for pair in every.pairs]

    names, column = _rows(results, pairs)
    columns = [
        column("a", "Arm", lambda row: ARM_TITLES[row[0].a]),
        column("b", "Against", lambda row: ARM_TITLES[row[0].b]),
        column("p", "p", lambda row: row[0].p, ".2g"),
        column("p_adjusted_published", "Among the published four", lambda row: row[1], ".2g"),
        column("p_adjusted", "Among all five", lambda row: row[0].p_adjusted, ".2g"),
    ]
    note = "Wilcoxon's signed-rank test on held-out absolute errors, by patient, and with Bonferroni's adjustment."
    return Table("S8. Post hoc pairs", names + columns, note, "s8_pairs")


def _by_length(results: Sequence[LearningResult]) -> Table:
    names, column = _rows(results, lambda own: own.by_length)
    columns = [
        column("band", "AL (mm)", lambda row: BANDS[row.band]),
        column("eyes", "Eyes", lambda row: row.absolute_error.eyes, "d"),
        column("arm", "Arm", lambda row: ARM_TITLES[row.arm]),
        column("mae", "MAE", lambda row: row.absolute_error.mean, ".3f"),
        column("sd", "SD", lambda row: row.absolute_error.sd, ".3f"),
        column("percent", "Gain (%)", lambda row: None if row.arm == "original" else row.percent_gained, "+.1f"),
    ]
    note = "Absolute errors in dioptres. The gain is the fall in MAE from the optimised formula."
    return Table("S9. Held-out MAE by axial length", names + columns, note, "s9_by_axial_length")
