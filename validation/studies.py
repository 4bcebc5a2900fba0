"""How often a whole run of `compare` gives a false verdict, and how often a true one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from math import sqrt

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.jobs.bootstrap import bootstrap
from iolopt.jobs.compare import compare
from iolopt.jobs.compare.results import Subgroup
from iolopt.jobs.optimise import optimise
from iolopt.settings import Settings
from iolopt.settings.compare import CompareSettings
from iolopt.simulation import Calculator, Clinic
from validation.paired_tests import BETWEEN_FORMULAS, ERROR_SD, MOST_REJECTIONS, share_rows
from validation.study import StudyResult, for_seeds
from validation.traced import FIRST_SEED

WHOLE_RUNS, STUDIES = 600, 400
LENS_SIZES = (300, 200, 100)


def findings() -> list[StudyResult]:
    return [_false_winners(), _several_lenses(), _subgroup_power(), _surgeons()]


def claims(seed: int) -> list[bool]:
    """Whether a whole run names a winner, calls any formula worse, and calls any worse in a subgroup."""
    clinic, rng = Clinic(), np.random.default_rng([seed, 1])
    eyes = clinic.simulate(300, seed)
    columns = {
        name: clinic.expected_refraction(eyes) + rng.normal(0, 0.15, 300) + rng.normal(0, 0.1, 300)[eyes.patient]
        for name in "ABCDE"
    }
    settings = Settings(predictions=tuple(columns), compare=CompareSettings(only_predictions=True), seed=seed)
    (group,) = compare(replace(eyes, predictions=columns), settings).groups
    assert group.ranking
    in_subgroups = any(len(part.ranking.tied) < 4 for part in group.subgroups if part.ranking)
    return [group.ranking.winner is not None, len(group.ranking.tied) < 4, in_subgroups]


def _false_winners() -> StudyResult:
    names = ["A winner is named", "Some formula is called worse", "Some formula is called worse in some subgroup"]
    rates = np.mean(for_seeds(claims, WHOLE_RUNS), axis=0)
    return StudyResult(
        "False verdicts of a whole comparison",
        f"Five equally good outside calculators in {WHOLE_RUNS} simulated clinics of 300 eyes, with fellow eyes, "
        "errors that grow with lens power, zeroing by lens shift and the default subgroups.",
        ["Verdict", "Share of clinics"],
        share_rows(names, [rates]),
        missed=[
            f"'{name}' in {rate:.1%} of clinics"
            for name, rate in zip(names, rates, strict=True)
            if rate > MOST_REJECTIONS
        ],
    )


def _three_lenses(seed: int, sizes: Sequence[int]) -> tuple[Eyes, Floats]:
    """With each eye's true expected refraction."""
    parts, truths = [], []
    for number, size in enumerate(sizes):
        eyes = Clinic().simulate(size, len(sizes) * seed + number)
        truths.append(Clinic().expected_refraction(eyes) + 0.02 * (number - 1) * eyes.iol_power)
        seq, lens = eyes.seq + 0.02 * (number - 1) * eyes.iol_power, np.full(size, "ABC"[number], dtype=object)
        parts.append(replace(eyes, seq=seq, labels={"lens": lens}, patient=eyes.patient + 1000 * number))
    return Eyes.stacked(parts), np.concatenate(truths)


def _pooled_claims(seed: int) -> list[float]:
    (eyes, truth), rng = _three_lenses(seed, LENS_SIZES), np.random.default_rng([seed, 1])
    equal = {name: truth + rng.normal(0, 0.15, len(eyes)) for name in "ABCDE"}
    overall = compare(replace(eyes, predictions=equal), predictions=list(equal), only_predictions=True).overall
    assert overall.ranking
    in_subgroups = any(part.ranking.worse for part in overall.subgroups if part.ranking)
    # The printout has the constants that 3,000 earlier eyes of each lens gave.
    printout = np.empty(len(eyes))
    for lens, constants in _printed_constants().items():
        own = eyes.labels["lens"] == lens
        printout[own] = Calculator("haigis", constants).refraction(eyes.take(own)).round(2)
    both = compare(replace(eyes, predictions={"Printout": printout}), formulas="haigis", predictions=["Printout"])
    ours, theirs = (result.metrics.rms for result in both.overall.results)
    assert both.overall.ranking
    return [bool(overall.ranking.worse), in_subgroups, abs(ours - theirs), bool(both.overall.ranking.worse)]


@cache
def _printed_constants() -> dict[str, dict[str, float]]:
    run = optimise(_three_lenses(0, (3000,) * 3)[0], formulas="haigis", advice={"borrow": False})
    return {result.group["lens"]: result.rounded or {} for result in run.results}


def _several_lenses() -> StudyResult:
    runs = np.array(for_seeds(_pooled_claims, STUDIES, FIRST_SEED))
    worse, in_subgroups, _, against_itself = runs.mean(axis=0)
    rates = {
        "Of five equal calculators, some is called worse": worse,
        "Some is called worse in some subgroup": in_subgroups,
        "Haigis or its own printout is called worse": against_itself,
    }
    gap = runs[:, 2]
    return StudyResult(
        "The overall result of three lenses",
        f"{STUDIES} simulated studies of {sum(LENS_SIZES)} eyes, whose three lenses need different constants. The "
        "printout has each lens's Haigis constants from 3,000 other eyes.",
        ["Verdict", "Share of studies"],
        share_rows(list(rates), [np.array(list(rates.values()))]),
        f"The rms of Haigis and of its printout differ by {gap.mean():.4f} D on average, and by at most 0.01 D in "
        f"{100 * np.mean(gap <= 0.01):.0f} % of studies.",
        [f"at most 7 %: {name}" for name, rate in rates.items() if rate > MOST_REJECTIONS]
        + ["the printout agrees within 0.01 D"] * bool(gap.mean() > 0.01),
    )


def _long_eye_verdicts(formulas: int, heavy_tails: bool, seed: int) -> list[bool]:
    """Whether a formula with twice the rms in long eyes is called worse there, and any of equal ones anywhere."""
    rng, patient = np.random.default_rng(seed), np.arange(400) * 2 // 3
    eyes = Clinic().simulate(400, seed)
    long = (rng.random(400) < 0.18)[patient]
    eyes = Eyes.of(400, al=np.where(long, 28, eyes.al.clip(max=25.9)), r1=eyes.r1, r2=eyes.r2, acd=eyes.acd)
    parts = sqrt(0.5) * (
        rng.standard_normal((formulas + 1, 400))[:, patient] + rng.standard_normal((formulas + 1, 400))
    )
    errors = ERROR_SD * (sqrt(BETWEEN_FORMULAS) * parts[0] + sqrt(1 - BETWEEN_FORMULAS) * parts[1:])
    if heavy_tails:
        errors /= np.sqrt(rng.chisquare(5, 400) / 3)[patient]

    def subgroups(errors: Floats) -> list[Subgroup]:
        columns = {f"F{number}": -own for number, own in enumerate(errors)}
        study = replace(eyes, seq=np.zeros(400), patient=patient, predictions=columns)
        return compare(
            study, predictions=list(columns), only_predictions=True, keep_gross_errors=True
        ).overall.subgroups

    false = any(part.ranking.worse for part in subgroups(errors) if part.ranking)
    errors[0] += (
        long * sqrt(3) * ERROR_SD * rng.normal(0.6 / (1 - long.mean()), 0.8, 400)[patient]
    )  # twice, once it is zeroed
    (ranking,) = (part.ranking for part in subgroups(errors) if (part.measure, part.low) == ("al", 26))
    return [bool(ranking and "F0" in ranking.worse), false]


def _subgroup_power() -> StudyResult:
    cases = {"3 formulas": (3, False), "7 formulas": (7, False), "7 formulas, t5": (7, True)}
    rates = [np.mean(for_seeds(partial(_long_eye_verdicts, *case), STUDIES, FIRST_SEED), 0) for case in cases.values()]
    return StudyResult(
        "Verdicts in subgroups",
        f"{STUDIES} simulated studies of 400 eyes of 267 patients, 18 % of them above 26 mm, with the default "
        "subgroups and errors as for the paired tests at r = 0.5. In the first row one formula has twice the others' "
        "rms in long eyes, from an error that fellow eyes share.",
        ["Verdict", *cases],
        share_rows(["It is called worse there", "Of equal formulas, some is called worse somewhere"], rates),
        missed=[
            f"80 % found and 7 % false ({case})"
            for case, (found, false) in zip(cases, rates, strict=True)
            if found < 0.8 or false > MOST_REJECTIONS
        ],
    )


def _holds_for_surgeons(seed: int) -> list[bool]:
    eyes, rng = Clinic().simulate(600, seed), np.random.default_rng([seed, 1])
    surgeon = rng.integers(0, 6, 600)[eyes.patient]
    seq = eyes.seq + rng.normal(0, 0.1, 6)[surgeon]
    eyes = replace(eyes, seq=seq, labels={"surgeon": surgeon.astype(str).astype(object)})
    runs = (job(eyes, formulas="srkt", cluster=by) for job in (optimise, bootstrap) for by in (None, "surgeon"))
    return [low <= _true_a() <= high for run in runs for low, high in (run.results[0].intervals or {}).values()]


@cache
def _true_a() -> float:
    return (optimise(Clinic().simulate(100_000, 0), formulas="srkt").results[0].constants or {})["A"]


def _surgeons() -> StudyResult:
    rates = np.mean(for_seeds(_holds_for_surgeons, STUDIES, FIRST_SEED), axis=0).reshape(2, 2)
    return StudyResult(
        "Intervals that speak beyond six surgeons",
        f"{STUDIES} simulated studies of 600 eyes, whose six surgeons' offsets have an SD of 0.1 D. The table gives "
        "the share in which the 95 % interval holds the lens's A-constant over all surgeons.",
        ["Interval", "`optimise`", "`bootstrap`"],
        share_rows(["By patient", "`--cluster surgeon`"], list(rates)),
        missed=["at least 92 % by surgeon"] * bool(rates[:, 1].min() < 0.92),
    )
