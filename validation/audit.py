"""Whether the audit blames the right surgeon, and names the right cause of a miss."""

from dataclasses import replace
from functools import partial

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.intake.operations import read_operations
from iolopt.jobs.audit import audit
from iolopt.jobs.audit.surgeons import standings
from iolopt.settings import Settings
from iolopt.simulation import Calculator
from iolopt.simulation.traced import Surgeon, TracedClinic
from validation.study import StudyResult, for_seeds
from validation.traced import FIRST_SEED, POPULATIONS, best

YEARS, CLINICS, EYES, PLANTED = 400, 40, 1600, 6
SURGEONS = 8
KINDS = {
    "Another power was implanted, and recorded": "power",
    "Another power was implanted, and the planned one recorded": "power",
    "The two eyes' lenses were swapped": "switched-sides",
    "Earlier laser surgery, which nothing marks": "unsuitable",
    "The refraction's sign is reversed": "sign",
}
IN_THE_RECORDS = ("power", "switched-sides", "sign")


def findings() -> list[StudyResult]:
    return [_surgeons(), _causes()]


def _year(myopic: bool, formula: str, seed: int) -> Eyes:
    clinic = TracedClinic(surgeons=(Surgeon(name="Any"),), myopic=myopic)
    eyes = clinic.simulate(EYES, seed)
    return replace(eyes, predictions={"Plan": best(clinic, formula).refraction(eyes).round(2)})


def _outliers(myopic: bool, formula: str, offset: float, seed: int) -> bool:
    """Of equal surgeons, whether any is an outlier. With an offset, whether its surgeon is."""
    eyes, rng = _year(myopic, formula, seed), np.random.default_rng(seed)
    first = np.unique(eyes.patient, return_index=True)[1]
    odds = np.ones((SURGEONS, len(first)))
    for row, hard in enumerate((eyes.al < 22.5, eyes.al > 26, eyes.k > 45), 1):
        odds[row] = np.where(hard[first], 25, 0.2)
    surgeon = (odds.cumsum(axis=0) > rng.random(len(first)) * odds.sum(axis=0)).argmax(axis=0)[eyes.patient]
    if offset:
        surgeon = np.where(surgeon == 0, SURGEONS, surgeon)
        surgeon[np.argsort(rng.permutation(len(first))[eyes.patient], kind="stable")[:200]] = 0
    labels = {**eyes.labels, "surgeon": surgeon.astype(str).astype(object)}
    eyes = replace(eyes, labels=labels, seq=eyes.seq + offset * rng.choice([-1, 1]) * (surgeon == 0))
    found = standings(read_operations(eyes, Settings(), "Plan"))[0]
    return any(share.outlier or mean.outlier for name, (share, mean) in found.items() if name == "0" or not offset)


def _surgeons() -> StudyResult:
    rows, missed = [], []
    for name, myopic in POPULATIONS.items():
        for formula in ("srkt", "castrop"):
            false, true = (
                float(np.mean(for_seeds(partial(_outliers, myopic, formula, offset), YEARS, FIRST_SEED)))
                for offset in (0, 0.5)
            )
            rows.append([name, f"`{formula}`", f"{100 * false:.1f} %", f"{100 * true:.1f} %"])
            missed += [f"at most 5 % false, and 90 % found ({name}, {formula})"] * (false > 0.05 or true < 0.9)
    return StudyResult(
        "Outlying surgeons",
        f"Traced truth: {YEARS} years of {EYES:,} eyes and {SURGEONS} equal surgeons, of whom one takes most "
        "short eyes, "
        "one most long eyes and one most steep corneas. In the last column, one surgeon's 200 eyes are 0.5 D off.",
        ["Population", "Plans with", "Some surgeon is called an outlier", "The one who is off is found"],
        rows,
        missed=missed,
    )


def _planted(myopic: bool, formula: str, heavy: bool, seed: int) -> list[Floats]:
    """For each kind, and last for chance misses: how many were reviewed, and how many named rightly or blamed."""
    eyes, rng = _year(myopic, formula, seed), np.random.default_rng(seed)
    plan, power, r1, r2 = eyes.predictions["Plan"].copy(), eyes.iol_power.copy(), eyes.r1.copy(), eyes.r2.copy()
    seq = eyes.seq + heavy * np.round(4 * rng.normal(0, 0.7, EYES) * (rng.random(EYES) < 0.08)) / 4
    paired = np.bincount(eyes.patient)[eyes.patient] == 2
    recorded, unrecorded, laser = rng.permutation(np.flatnonzero(~paired))[: 3 * PLANTED].reshape(3, -1)
    for own in (recorded, unrecorded):
        step = rng.choice([-5, -4, -3, 3, 4, 5], PLANTED)
        seq[own] -= np.round(4 * 0.7 * step) / 4
        power[own] += step * (own is recorded)
    flatter = rng.uniform(0.7, 1.1, PLANTED)
    flat = replace(eyes.take(laser), r1=r1[laser] + flatter, r2=r2[laser] + flatter)
    calculator: Calculator = best(TracedClinic(surgeons=(Surgeon(name="Any"),), myopic=myopic), formula)
    r1[laser], r2[laser], power[laser] = flat.r1, flat.r2, np.round(2 * calculator.power(flat)) / 2
    seq[laser] += np.round(4 * rng.uniform(1, 2, PLANTED)) / 4
    firsts = rng.permutation(np.flatnonzero(paired)[::2])[:PLANTED]
    swapped = np.concatenate([firsts, firsts + 1])
    # One eye of each was meant for reading, and its lens went into the other.
    power[firsts] += 3
    plan[firsts] -= 2.1
    seq[firsts + 1] -= 2
    reversed_sign = np.setdiff1d(np.flatnonzero(~paired & (seq < -1)), [recorded, unrecorded, laser])[:PLANTED]
    seq[reversed_sign] *= -1
    target = eyes.target.copy()
    target[firsts] -= 2
    eyes = replace(eyes, seq=seq, iol_power=power, r1=r1, r2=r2, target=target, predictions={"Plan": plan})
    misses = {miss.row - 2: miss for miss in audit(eyes, predictions=["Plan"]).misses}
    planted = [recorded, unrecorded, swapped, laser, reversed_sign]
    counts = [
        [misses[row].cause == cause for row in own.tolist() if row in misses and abs(misses[row].error) > 1.5]
        for own, cause in zip(planted, KINDS.values(), strict=True)
    ]
    chance = set(misses) - set(np.concatenate(planted).tolist())
    counts.append([misses[row].cause in IN_THE_RECORDS for row in chance])
    return [np.array([len(own), sum(own)]) for own in counts]


def _causes() -> StudyResult:
    cases = {"`castrop`": ("castrop", False), "`srkt`": ("srkt", False), "`castrop`, heavy tails": ("castrop", True)}
    columns, missed = [], []
    for title, (formula, heavy) in cases.items():
        runs = [
            for_seeds(partial(_planted, myopic, formula, heavy), CLINICS // 2, FIRST_SEED) for myopic in (False, True)
        ]
        counts = np.sum(runs, axis=(0, 1))
        columns.append([f"{100 * hits / count:.0f} % of {count}" for count, hits in counts])
        named, blamed = counts[:-1, 1].sum() / counts[:-1, 0].sum(), counts[-1, 1] / counts[-1, 0]
        missed += [f"80 % named rightly, and at most 10 % blamed ({title})"] * bool(named < 0.8 or blamed > 0.1)
    return StudyResult(
        "The causes of misses",
        f"{CLINICS} such years, half of them myopic, each with {PLANTED} cases of each cause. Powers are 3 to "
        "5 D wrong. "
        "The shares are of the planted eyes that missed by over 1.5 D, by the formula that plans. With heavy tails, "
        "8 % of all eyes have a further error with an SD of 0.7 D.",
        ["Named rightly", *cases],
        [
            [kind, *cells]
            for kind, *cells in zip([*KINDS, "Other misses that are blamed on the records"], *columns, strict=True)
        ],
        missed=missed,
    )
