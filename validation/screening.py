"""How well screening finds mistyped powers and wrong columns, and how often it errs on sound data."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from iolopt.arrays import Floats
from iolopt.calibration.fit import fit_group
from iolopt.cohort.load import load_cohort
from iolopt.cohort.screening import judgements
from iolopt.cohort.whole_file import check_whole_file
from iolopt.errors import InputError
from iolopt.eyes import Eyes
from iolopt.formulas.haigis import HAIGIS
from iolopt.settings import Settings
from iolopt.simulation import PAPER_HAIGIS, Calculator, Clinic
from validation.study import StudyResult, for_seeds

CLINICS = 1000
MOST_MISS_RATIO = 1.1
MOST_FALSE_GROSS = 1 / 1000
MOST_FALSE_STOPS = 0.002
SIZES = (8, 12, 20, 40, 100)
KEEP = Settings(keep_gross_errors=True)

Change = Callable[[Eyes, np.random.Generator], Eyes]


def findings() -> list[StudyResult]:
    return [_mistyped_powers(), _false_gross_errors(), _false_stops(), _faults_found()]


def _haigis(eyes: Eyes, settings: Settings) -> Floats:
    solution = fit_group(load_cohort(eyes, settings).groups[0], HAIGIS, settings).solution
    assert solution
    return solution.constants


def _misses(best: Floats, seed: int) -> list[float]:
    """The mean squared distance from the optimum's predictions: from clean, screened and unscreened data."""
    eyes, rng = Clinic().simulate(100, seed), np.random.default_rng([seed, 1])
    power = eyes.iol_power.copy()
    power[rng.choice(100, 2, replace=False)] += rng.choice([-10, -5, 5, 10], 2)
    mistyped, model = replace(eyes, iol_power=power), HAIGIS.model(Clinic().simulate(500, seed + CLINICS))
    fits = (_haigis(eyes, KEEP), _haigis(mistyped, Settings()), _haigis(mistyped, KEEP))
    return [float(np.mean((model.predict(fit) - model.predict(best)) ** 2)) for fit in fits]


def _mistyped_powers() -> StudyResult:
    best = _haigis(Clinic().simulate(200_000, 10**6), KEEP)
    misses = np.sqrt(np.mean(for_seeds(partial(_misses, best), CLINICS), axis=0))
    names = ("Clean", "Mistyped, screened", "Mistyped, with --keep-gross-errors")
    return StudyResult(
        "Mistyped powers",
        f"{CLINICS} simulated clinics of 100 eyes, each with two powers wrong by 5 or 10 D. The miss is the rms "
        "distance, on new eyes, between Haigis's predictions with the fitted constants and with those of 200,000 eyes.",
        ["Data", "Miss (D)", "Times clean"],
        [(name, f"{miss:.4f}", f"{miss / misses[0]:.2f}") for name, miss in zip(names, misses, strict=True)],
        missed=[f"at most {MOST_MISS_RATIO} times the clean miss"] * bool(misses[1] > MOST_MISS_RATIO * misses[0]),
    )


def _gross_count(clinic: Clinic, size: int, seed: int) -> int:
    return size - len(load_cohort(clinic.simulate(size, seed), Settings()).eyes)


def _false_gross_errors() -> StudyResult:
    rows, missed = [], []
    for sd, size, clinics in ((0.32, 10, 4000), (0.32, 100, CLINICS), (0.32, 1000, 100), (0.4, 100, CLINICS)):
        counts = for_seeds(partial(_gross_count, Clinic(error_sd=sd, tail_degrees=4), size), clinics)
        share = sum(counts) / (size * clinics)
        rows.append((sd, size, clinics, f"{1000 * share:.2f}"))
        missed += [f"fewer than 1 in 1,000 with {size} eyes and an SD of {sd} D"] * (share >= MOST_FALSE_GROSS)
    method = "Clean simulated clinics whose errors follow Student's t with 4 degrees of freedom."
    header = ["Error SD (D)", "Eyes", "Clinics", "Called gross, in 1,000 eyes"]
    return StudyResult("Sound eyes called gross errors", method, header, rows, missed=missed)


def _as_it_is(eyes: Eyes, _: np.random.Generator) -> Eyes:
    return eyes


def _aims_at_zero(eyes: Eyes, _: np.random.Generator) -> Eyes:
    """The same errors, had every eye been meant to be emmetropic."""
    clinic, aimed = Clinic(), replace(eyes, target=np.zeros(len(eyes)))
    aimed = replace(aimed, iol_power=np.round(2 * clinic.chooses_with.power(aimed)) / 2)
    seq = eyes.seq - clinic.expected_refraction(eyes) + clinic.expected_refraction(aimed)
    return replace(aimed, seq=np.round(8 * seq) / 8)


def _writes_plano(eyes: Eyes, rng: np.random.Generator) -> Eyes:
    eyes = _aims_at_zero(eyes, rng)
    return replace(eyes, seq=np.where(np.abs(eyes.seq) <= 0.25, 0, np.round(4 * eyes.seq) / 4))


def _outcome(seq: Callable[[Eyes, np.random.Generator], Floats], eyes: Eyes, rng: np.random.Generator) -> Eyes:
    return replace(eyes, seq=seq(eyes, rng), target=np.full(len(eyes), np.nan))


def _target(eyes: Eyes, _: np.random.Generator) -> Floats:
    return eyes.target


def _prediction(eyes: Eyes, _: np.random.Generator) -> Floats:
    return Calculator("haigis", PAPER_HAIGIS).refraction(eyes).round(2)


def _before_surgery(eyes: Eyes, rng: np.random.Generator) -> Floats:
    return np.round(4 * (-1.5 * (eyes.al - 23.5) + rng.normal(0, 1.8, len(eyes)))) / 4


def _reversed(eyes: Eyes, _: np.random.Generator) -> Floats:
    return -eyes.seq


def _is_stopped(clinic: Clinic, change: Change, size: int, seed: int) -> bool:
    eyes = change(clinic.simulate(size, seed), np.random.default_rng([seed, 1]))
    group = np.zeros(size, dtype=np.intp)
    try:
        check_whole_file(eyes, group, list(judgements(eyes, group)), Settings())
    except InputError:
        return True
    return False


def _stopped_shares(clinic: Clinic, change: Change, clinics: int) -> list[float]:
    return [float(np.mean(for_seeds(partial(_is_stopped, clinic, change, size), clinics))) for size in SIZES]


def _false_stops() -> StudyResult:
    kinds: dict[str, tuple[Clinic, Change]] = {
        "Usual (SD 0.32 D)": (Clinic(), _as_it_is),
        "Precise (SD 0.22 D)": (Clinic(error_sd=0.22), _as_it_is),
        "Noisy (SD 0.6 D, t4)": (Clinic(error_sd=0.6, tail_degrees=4), _as_it_is),
        "Every target zero": (Clinic(), _aims_at_zero),
        "Writes plano within 0.25 D": (Clinic(), _writes_plano),
    }
    shares = {name: _stopped_shares(*kind, CLINICS) for name, kind in kinds.items()}
    return StudyResult(
        "Ordinary clinics stopped as faulty",
        f"The share of {CLINICS} simulated clinics of each kind and size that a check of the whole file stops.",
        ["Clinic", *(f"{size} eyes" for size in SIZES)],
        [(name, *(f"{share:.1%}" for share in own)) for name, own in shares.items()],
        missed=[f"at most 0.2 % stopped ({name})" for name, own in shares.items() if max(own) > MOST_FALSE_STOPS],
    )


def _faults_found() -> StudyResult:
    faults = {
        "The target": _target,
        "Haigis's prediction": _prediction,
        "The refraction before surgery": _before_surgery,
        "Reversed in sign": _reversed,
    }
    shares = {name: _stopped_shares(Clinic(), partial(_outcome, fault), 200) for name, fault in faults.items()}
    return StudyResult(
        "Wrong outcome columns found",
        "The share of 200 simulated clinics of each size that are stopped. Their targets vary, and the file has no "
        "column of targets to compare with.",
        ["The outcome is", *(f"{size} eyes" for size in SIZES)],
        [(name, *(f"{share:.0%}" for share in own)) for name, own in shares.items()],
    )
