"""Options that several commands share. Each group turns its options into settings."""

from typing import Annotated, Any

from typer import Option

from iolopt.errors import InputError

Overrides = dict[str, Any]

UsesOption = Annotated[
    str | None, Option(metavar="NAME", help="The formula or --prediction column that the clinic plans with.")
]


def formulas(
    formula: Annotated[
        list[str] | None,
        Option(
            "--formula",
            "-f",
            metavar="NAME",
            help="Repeatable. Default: srkt, hofferq, holladay1, haigis and castrop, as the columns allow. On request: "
            "haigis-a0, t2, holladay1-cooke, hofferq-cooke, and in compare, elp-ml and predict also clinic.",
        ),
    ] = None,
) -> Overrides:
    return {"formulas": formula or None}


def grouping(
    group_by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Also keep eyes apart by this column. Repeatable.")
    ] = None,
    pool: Annotated[
        list[str] | None, Option(metavar="lens|biometer", help="Do not keep these apart. Repeatable.")
    ] = None,
) -> Overrides:
    return {"group_by": group_by or None, "pool": pool or None}


def fitting(
    objective: Annotated[
        str | None, Option(metavar="NAME", help="rms (default), mae, medae, mean, median, sd or interval.")
    ] = None,
    solver: Annotated[str | None, Option(metavar="NAME", help="auto (default), pso, trf or interior-point.")] = None,
) -> Overrides:
    return {"objective": objective, "solver": solver}


def chance(
    level: Annotated[float | None, Option(help="Confidence level of every interval. Default: 0.95.")] = None,
    seed: Annotated[int | None, Option(help="Seed of every random choice. Default: 0.")] = None,
) -> Overrides:
    return {"level": level, "seed": seed}


def clustering(
    cluster: Annotated[
        str | None, Option(metavar="COLUMN", help="Intervals by this column, such as surgeon, to speak beyond them.")
    ] = None,
) -> Overrides:
    return {"cluster": cluster}


def outside_predictions(
    prediction: Annotated[
        list[str] | None,
        Option(metavar="HEADER", help="A column of another calculator's predicted refractions. Repeatable."),
    ] = None,
) -> Overrides:
    return {"predictions": prediction or None}


def alarms(
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Exit with status 3 on change, drift, excluded, stale or new-lens. Repeatable."),
    ] = None,
) -> Overrides:
    return {"alarms": {"fail_on": fail_on or None}}


def pairs(texts: list[str], option: str, example: str) -> list[tuple[str, str]]:
    """Each NAME=VALUE as its two parts."""
    parts = [text.partition("=") for text in texts]
    for text, (name, equals, _) in zip(texts, parts, strict=True):
        if not (name.strip() and equals):
            raise InputError(f"Cannot read '{text}' in {option}. Write it like {example}.")
    return [(name.strip(), value.strip()) for name, _, value in parts]
