"""Blocks that several jobs' documents share."""

from collections.abc import Mapping, Sequence

from iolopt.analyses.cohort import group_title
from iolopt.analyses.describe import SHARES, Description, measure_title
from iolopt.formulas import FORMULAS
from iolopt.report.document import Column, Table, columns_of
from iolopt.stats.metrics import LIMITS, Metrics

METRICS = {
    "mean": ("Mean", "+.3f"),
    "sd": ("SD", ".3f"),
    "median": ("Median", "+.3f"),
    "mae": ("MAE", ".3f"),
    "medae": ("MedAE", ".3f"),
    "rms": ("RMS", ".3f"),
    "max": ("Max", ".2f"),
}
ERROR_SIGN = "Errors are achieved minus predicted refraction, in dioptres: plus is more hyperopic than predicted."


def formula_title(name: str) -> str:
    return FORMULAS[name].title if name in FORMULAS else name


def constants_text(formula: str, constants: Mapping[str, float]) -> str:
    """With the decimals that a biometer takes, and more only where the value has them."""
    decimals = (
        {constant.name: constant.decimals for constant in FORMULAS[formula].constants} if formula in FORMULAS else {}
    )
    parts = []
    for name, value in constants.items():
        places = decimals.get(name, 4)
        parts.append(f"{name} = {value:.{places if round(value, places) == value else 4}f}")
    return ", ".join(parts)


def group_column(groups: Sequence[Mapping[str, str]]) -> Column:
    return Column("group", "Group", [group_title(group) for group in groups])


def formula_column(names: Sequence[str]) -> Column:
    return Column("formula", "Formula", [formula_title(name) for name in names])


def metric_columns(
    metrics: Sequence[Metrics | None], names: Sequence[str] = tuple(METRICS), limits: Sequence[float] = LIMITS
) -> list[Column]:
    plain = [
        Column(name, METRICS[name][0], [row and getattr(row, name) for row in metrics], METRICS[name][1])
        for name in names
    ]
    shares = [
        Column(f"within_{limit:g}", f"±{limit:g}", [row and row.within[f"{limit:g}"] for row in metrics], ".0%")
        for limit in limits
    ]
    return plain + shares


def cohort_table(descriptions: Sequence[Description]) -> Table:
    rows = [(group, name, values) for group in descriptions for name, values in group.measures.items()]
    column = columns_of(values for _, _, values in rows)
    return Table(
        "The eyes",
        [
            group_column([group.group for group, _, _ in rows]),
            Column("measure", "Measure", [measure_title(name) for _, name, _ in rows]),
            column("eyes", "Eyes", lambda values: values.eyes, "d"),
            column("mean", "Mean", lambda values: values.mean, ".3f"),
            column("sd", "SD", lambda values: values.sd, ".3f"),
            column("median", "Median", lambda values: values.median, ".3f"),
            *(
                Column(
                    f"quantile_{share:g}",
                    f"{100 * share:g} %",
                    [row[2].quantiles[f"{share:g}"] for row in rows],
                    ".3f",
                )
                for share in SHARES
            ),
        ],
        name="cohort",
    )
