"""How often the reader's proposals are right under meaningless headers, and how often it stops a sound clinic."""

import csv
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import fit_group
from iolopt.cohort.load import load_cohort
from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.formulas.srkt import SRKT
from iolopt.intake.interview import Unanswered, answered
from iolopt.intake.read import Data
from iolopt.settings import Settings
from iolopt.simulation import PAPER_HAIGIS, Calculator, Clinic
from validation.study import StudyResult, for_seeds

FIRST_SEED = 100_000  # the rules were tuned on seeds below this
# By the number of eyes: how many files, the least share that is right, and the most that is wrong.
EXPORTS = {60: (200, 0.8, 0.01), 150: (200, 0.9, 0.005), 500: (50, 0.9, 0.005)}
CLEAN_CLINICS = {150: 200, 500: 200, 1500: 100, 5000: 50}
MOST_STOPPED = 0.02
SAME, FAR = 0.005, 0.05
INDEX = Settings(keratometer_index=1.3375)
# How much more hyperopic each lens leaves an eye, in D.
LENSES = {"SN60WF": 0.0, "ZCB00": 0.3, "MX60E": -0.25}


def findings() -> list[StudyResult]:
    return [_proposals(), _false_stops(), _splits_found()]


def _in_steps(values: Floats, step: float) -> Floats:
    return np.round(values / step) * step + 0.0


def _clinic(size: int, seed: int, rng: np.random.Generator) -> Eyes:
    """With one to three lenses. In a third of the clinics every eye aims at the same refraction."""
    clinic = Clinic(error_sd=rng.uniform(0.3, 0.45), tail_degrees=rng.choice([0, 5]) or None, refraction_step=0)
    eyes = clinic.simulate(size, seed)
    if rng.random() < 1 / 3:
        aimed = replace(eyes, target=np.full(size, -0.25))
        aimed = replace(aimed, iol_power=_in_steps(clinic.chooses_with.power(aimed), 0.5))
        eyes = replace(aimed, seq=eyes.seq - clinic.expected_refraction(eyes) + clinic.expected_refraction(aimed))
    lens = rng.choice(list(LENSES)[: rng.integers(1, 3 + (size > 100))], size).astype(object)[eyes.patient]
    seq = eyes.seq + np.array([LENSES[name] for name in lens])
    return replace(eyes, seq=seq, labels={**eyes.labels, "lens": lens})


def _cylinders(size: int, rng: np.random.Generator) -> Floats:
    return -_in_steps(rng.gamma(2, 0.33, size), 0.25)


def _basics(eyes: Eyes) -> dict[str, Any]:
    return {
        "patient": [f"P{number:06d}" for number in eyes.patient],
        "eye": eyes.side,
        "lens": eyes.labels["lens"],
        "surgery_date": eyes.surgery_date,
        "al": eyes.al,
        "iol_power": eyes.iol_power,
    }


def export(size: int, seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """A clinic's columns with their true names, and the decoys beside them."""
    rng = np.random.default_rng([seed, 1])
    eyes, cylinder = _clinic(size, seed, rng), _cylinders(size, rng) * rng.choice([1, 1, -1])
    sphere = _in_steps(eyes.seq - cylinder / 2, 0.25)
    cornea = {"k1": (337.5 / eyes.r1).round(2), "k2": (337.5 / eyes.r2).round(2)}
    columns = _basics(eyes) | (cornea if rng.random() < 0.7 else {"r1": eyes.r1, "r2": eyes.r2})
    outcomes = {"seq": sphere + cylinder / 2, "sphere": sphere, "cylinder": cylinder}
    columns |= {name: outcomes[name] for name in [["seq"], ["sphere", "cylinder"], list(outcomes)][rng.integers(3)]}
    if rng.random() < 0.8:
        columns |= {"acd": eyes.acd, "lt": eyes.lt, "cct": (1000 * eyes.cct).round()}
    before = -1.5 * (eyes.al - 23.5) + rng.normal(0, 1.5, size)
    predicted = Calculator("haigis", PAPER_HAIGIS).refraction(eyes)
    decoys = {
        "target": eyes.target,
        "prediction": predicted.round(2),
        "rounded prediction": _in_steps(predicted, 0.25),
        "other prediction": Calculator("holladay1", {"SF": 1.85}).refraction(eyes).round(2),
        "sphere before": _in_steps(before, 0.25),
        "cylinder before": _cylinders(size, rng),
        "age": rng.normal(73, 8, size).round()[eyes.patient],
        "pressure": rng.normal(16, 3, size).round(),
        "axis": rng.integers(1, 181, size),
        "steep axis": rng.integers(1, 181, size),
        "surgeon": eyes.labels["surgeon"],
        "sex": np.where(eyes.female == 1, "F", "M"),
    }
    return columns, {name: values for name, values in decoys.items() if rng.random() < 0.8}


def _written(folder: str, columns: Mapping[str, Any]) -> Path:
    path = Path(folder, "eyes.csv")
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def _constants(data: Data, settings: Settings) -> dict[str, float]:
    fits = {
        group.labels.get("lens", ""): fit_group(group, SRKT, settings) for group in load_cohort(data, settings).groups
    }
    return {lens: float(fit.solution.constants[0]) for lens, fit in fits.items() if fit.solution}


def miss(size: int, seed: int) -> float:
    """The furthest that a lens's constant is from the clean file's, with the proposals. NaN if a question stays."""
    columns, decoys = export(size, seed)
    every = [*columns.values(), *decoys.values()]
    order = np.random.default_rng([seed, 2]).permutation(len(every))
    with tempfile.TemporaryDirectory() as folder:
        try:
            clean = _constants(_written(folder, columns), INDEX)
            path = _written(folder, {f"V{number + 1:02d}": every[at] for number, at in enumerate(order)})
            try:
                found = _constants(path, INDEX)
            except Unanswered as stop:
                found = _constants(path, reduce(answered, (one.proposal or {} for one in stop.questions), INDEX))
        except InputError:
            return np.nan
    return max(abs(found.get(lens, found.get("", np.inf)) - constant) for lens, constant in clean.items())


def _proposals() -> StudyResult:
    rows, missed = [], []
    for size, (files, least, most) in EXPORTS.items():
        misses = np.array(for_seeds(partial(miss, size), files, FIRST_SEED))
        right, wrong, open_ = np.mean(misses <= SAME), np.mean(misses > FAR), np.isnan(misses).mean()
        rows.append((size, files, *(f"{share:.1%}" for share in (right, open_, abs(1 - right - wrong - open_), wrong))))
        missed += [f"at least {least:.0%} right with {size} eyes"] * bool(right < least)
        missed += [f"at most {most:.1%} wrong with {size} eyes"] * bool(wrong > most)
    return StudyResult(
        "Exports with meaningless headers",
        "Simulated exports headed V01, V02 and so on in random order, with up to three named lenses, and a SEQ, a "
        "sphere and cylinder, or all three. Each of twelve decoys is in 80 % of them: the target, three predictions "
        "(one rounded to quarters), sphere and cylinder before surgery, age, pressure, two axes, surgeon and sex. A "
        "fifth have no ACD or LT, and in a third all eyes have one target. The keratometer index is given, and the "
        f"proposals are taken unchanged. Right is within {SAME} of the clean file's SRK/T constant for every lens.",
        ["Eyes", "Files", "Right", "Left as a question", f"Up to {FAR} off", f"Over {FAR} off"],
        rows,
        "An ACD under such a header stays unused, so screening has fewer formulas and can leave out other "
        "gross errors.",
        missed=missed,
    )


def clean_clinic(size: int, seed: int) -> dict[str, Any]:
    """Known headers, honest plano outcomes, and ten unused columns."""
    rng = np.random.default_rng([seed, 1])
    eyes = _clinic(size, seed, rng)
    toric, site, surgeon = rng.random(size) < 0.15, rng.integers(3, size=size)[eyes.patient], eyes.labels["surgeon"]
    seq = (
        eyes.seq - 0.12 * toric + 0.1 * (site - 1) + 0.1 * (eyes.al > 25) + 0.5 * (surgeon == "Surgeon C") * (seed % 2)
    )
    seq = np.where((np.abs(seq) <= 0.25) & (rng.random(size) < rng.random()), 0, _in_steps(seq, 0.125))
    remarks = ["", "small pupil", "dense nucleus, dye used", "dry eye", "anxious", "dry eye, drops given"]
    unused = {
        "Toric": np.where(toric, "yes", "no"),
        "Myopia": (eyes.al > 25).astype(int),
        "Site": np.array(["North", "East", "West"])[site],
        "Diabetes": np.where(rng.random(size) < 0.2, "Y", "N")[eyes.patient],
        "Anaesthesia": rng.choice(["topical", "sub-Tenon", "general"], size, p=[0.8, 0.17, 0.03]),
        "Grade": rng.integers(1, 5, size),
        "Theatre": rng.integers(1, 7, size),
        "Insurer": rng.choice([f"Fund {letter}" for letter in "ABCDEFGHIJKL"], size)[eyes.patient],
        "Age": rng.normal(73, 8, size).round()[eyes.patient],
        "Nurse says": rng.choice(remarks, size, p=[0.7, 0.08, 0.08, 0.08, 0.03, 0.03]),
    }
    measures = {"r1": eyes.r1, "r2": eyes.r2, "acd": eyes.acd, "lt": eyes.lt, "target": eyes.target, "seq": seq}
    return _basics(eyes) | measures | {"surgeon": surgeon, "sex": np.where(eyes.female == 1, "F", "M")} | unused


def asked(columns: Mapping[str, Any]) -> list[str]:
    """The codes of the questions that stop a run."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            load_cohort(_written(folder, columns), Settings())
        except Unanswered as stop:
            return [question.code for question in stop.questions if question.stops]
    return []


def _is_stopped(size: int, seed: int) -> bool:
    return bool(asked(clean_clinic(size, seed)))


def _false_stops() -> StudyResult:
    shares = {size: np.mean(for_seeds(partial(_is_stopped, size), n, FIRST_SEED)) for size, n in CLEAN_CLINICS.items()}
    return StudyResult(
        "Sound exports stopped by a question",
        "Simulated clinics with known headers and ten unused columns. A toric flag, myopia and the site each move the "
        "outcome by about 0.1 D, and in half of the clinics one surgeon is 0.5 D off. Each clinic writes plano for its "
        "own share, from none to all, of the outcomes within 0.25 D of it. Every check of the reader counts.",
        ["Eyes", "Clinics", "Stopped"],
        [(size, CLEAN_CLINICS[size], f"{share:.1%}") for size, share in shares.items()],
        missed=[f"at most 2 % stopped with {size} eyes" for size, share in shares.items() if share > MOST_STOPPED],
    )


def _split_is_found(share: float, shift: float, size: int, seed: int) -> bool:
    columns = clean_clinic(size, 2 * seed)
    marked = np.random.default_rng([seed, 3]).random(size) < share
    return "column-splits-errors" in asked(columns | {"seq": columns["seq"] + shift * marked, "Q7": 1 + marked})


def _splits_found() -> StudyResult:
    kinds = {
        "A tenth of the eyes, +1.0 D": (0.1, 1.0),
        "Half of the eyes, +0.5 D": (0.5, 0.5),
        "Half, +0.25 D": (0.5, 0.25),
    }
    sizes = (60, 150)
    return StudyResult(
        "Unused columns that split the errors",
        "The share of 100 such simulated clinics in which a further, coded column raises a question.",
        ["It marks", *(f"{size} eyes" for size in sizes)],
        [
            (
                name,
                *(
                    f"{np.mean(for_seeds(partial(_split_is_found, *kind, size), 100, FIRST_SEED)):.0%}"
                    for size in sizes
                ),
            )
            for name, kind in kinds.items()
        ],
    )
