"""Synthetic cohorts for the sample files, the tests and the benchmarks. No real eye is in them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.eyes import Eyes, Source
from iolopt.formulas import formula_named
from iolopt.formulas.optics import Optics, thick_cornea

# Means and SDs are Table 1 of Langenbucher and others (2023); WTW and the correlations are typical of adults.
MOMENTS = {
    "al": (24.098, 1.407),
    "r": (7.7666, 0.2682),
    "acd": (3.1864, 0.4081),
    "lt": (4.6176, 0.4568),
    "wtw": (11.8, 0.4),
    "cct": (0.5589, 0.0361),
    "r_back": (6.5316, 0.2256),
}
CORRELATIONS = np.array(
    [
        [1, 0.47, 0.41, -0.13, 0.34, 0, 0.42],
        [0.47, 1, 0, 0, 0.43, 0, 0.9],
        [0.41, 0, 1, -0.59, 0.28, 0, 0],
        [-0.13, 0, -0.59, 1, 0, 0, 0],
        [0.34, 0.43, 0.28, 0, 1, 0, 0.39],
        [0, 0, 0, 0, 0, 1, 0],
        [0.42, 0.9, 0, 0, 0.39, 0, 1],
    ]
)
AL_SKEW = 0.27  # sigma of the log-normal shape that puts the median 0.2 mm below the mean
FELLOW_BIOMETRY_CORRELATION = 0.95
TYPICAL_SLOPE = 1.37  # D of refraction per mm of lens position in the cohort
POSITION_SHARE = 0.5  # of the error variance; this part grows with the lens power
IMPLANT_FRONT_TO_PLANE = 0.35  # mm from the measured chamber depth to the thin lens
PAPER_HAIGIS = {"a0": -0.6852, "a1": 0.3418, "a2": 0.2029}


@dataclass(frozen=True)
class Calculator:
    """A formula with its constants."""

    formula: str
    constants: Mapping[str, float]

    def refraction(self, eyes: Eyes) -> Floats:
        formula = formula_named(self.formula)
        return formula.model(eyes).predict(formula.vector(self.constants))

    def power(self, eyes: Eyes) -> Floats:
        formula = formula_named(self.formula)
        return formula.model(eyes).power_for(formula.vector(self.constants), eyes.target)


def anatomical_position(eyes: Eyes) -> Floats:
    """The default true lens position. No formula has this form, and it is not linear in the biometry."""
    return (
        4.91
        + 0.55 * (eyes.acd - 3.19)
        + 0.2 * (eyes.lt - 4.62)
        + 0.32 * np.tanh((eyes.al - 24) / 2.5)
        - 0.2 * (eyes.r - 7.77)
        + 0.08 * (eyes.wtw - 11.8)
        - 0.1 * (eyes.acd - 3.19) * (eyes.lt - 4.62)
    )


def true_optics(eyes: Eyes) -> Optics:
    return thick_cornea(23.9 + 0.965 * (eyes.al - 24), eyes.r, eyes.r_back, eyes.cct, eyes.iol_power)


@dataclass(frozen=True)
class Clinic:
    """How a simulated clinic chooses its lenses, and how its eyes turn out."""

    # A formula that is exactly right, in place of a thick-cornea eye with `position`.
    truth: Calculator | None = None
    position: Callable[[Eyes], Floats] = anatomical_position
    chooses_with: Calculator = Calculator("haigis", PAPER_HAIGIS)
    error_sd: float = 0.32
    tail_degrees: float | None = None  # Student's t errors in place of normal ones
    fellow_share: float = 0.6  # of eyes whose fellow is in the cohort too
    fellow_correlation: float = 0.5
    refraction_step: float = 0.125  # 0 leaves the refraction unrounded
    first_day: str = "2025-01-06"
    days: int = 700

    def expected_refraction(self, eyes: Eyes) -> Floats:
        """The refraction without noise: no prediction can do better."""
        if self.truth:
            return self.truth.refraction(eyes)
        return true_optics(eyes).refraction(self.position(eyes))

    def simulate(self, count: int, seed: int) -> Eyes:
        rng = np.random.default_rng(seed)
        pairs = int(count * self.fellow_share / 2)
        patient = np.sort(rng.permutation(count - pairs)[np.arange(count) % (count - pairs)])
        eyes = self._patients(patient, rng)
        eyes = replace(eyes, iol_power=np.round(2 * self.chooses_with.power(eyes)) / 2)

        noise = self.error_sd * _fellow_normals(patient, 2, self.fellow_correlation, rng)
        if self.tail_degrees:
            spread = rng.chisquare(self.tail_degrees, count) / (self.tail_degrees - 2)
            noise /= np.sqrt(spread)
        displacement = np.sqrt(POSITION_SHARE) * noise[0] / TYPICAL_SLOPE
        position = self.position(eyes)
        seq = (
            self.expected_refraction(eyes)
            + true_optics(eyes).slope(position) * displacement
            + np.sqrt(1 - POSITION_SHARE) * noise[1]
        )
        if self.refraction_step:
            seq = np.round(seq / self.refraction_step) * self.refraction_step
        depth = position + displacement - IMPLANT_FRONT_TO_PLANE + rng.normal(0, 0.03, count)
        return replace(eyes, seq=seq, postop_acd=depth.round(2))

    def _patients(self, patient: Ints, rng: np.random.Generator) -> Eyes:
        count, patients = len(patient), patient[-1] + 1
        second = np.append(False, patient[1:] == patient[:-1])
        right_first = rng.random(patients) < 0.6
        first_surgery = np.sort(rng.integers(0, self.days, patients))
        biometry = _biometry(patient, rng)
        surgeons = np.array(["Surgeon A", "Surgeon B", "Surgeon C"], dtype=object)
        return Eyes.of(
            count,
            **biometry,
            target=_targets(biometry["al"][~second], rng)[patient],
            female=(rng.random(patients) < 0.56)[patient].astype(float),
            surgery_date=np.datetime64(self.first_day)
            + (first_surgery[patient] + 14 * second).astype("timedelta64[D]"),
            patient=patient,
            side=np.where(right_first[patient] != second, "OD", "OS").astype(object),
            source=np.full(count, Source("simulated")),
            labels={
                "lens": np.full(count, "SYNTHETIC", dtype=object),
                "surgeon": rng.choice(surgeons, patients)[patient],
            },
        )


def _biometry(patient: Ints, rng: np.random.Generator) -> dict[str, Floats]:
    normals = _fellow_normals(patient, len(MOMENTS), FELLOW_BIOMETRY_CORRELATION, rng)
    # The limit keeps every eye of a very large cohort within the plausible ranges.
    scores = np.clip(np.linalg.cholesky(CORRELATIONS) @ normals, -4.2, 4.2)
    scores[0] = np.expm1(AL_SKEW * scores[0] - AL_SKEW**2 / 2) / np.sqrt(np.expm1(AL_SKEW**2))
    values = {name: mean + sd * score for (name, (mean, sd)), score in zip(MOMENTS.items(), scores, strict=True)}
    radius, half_astigmatism = values.pop("r"), rng.gamma(2, 0.035, len(patient))
    values |= {"r1": radius + half_astigmatism, "r2": radius - half_astigmatism}
    return {name: column.round({"cct": 3, "wtw": 1}.get(name, 2)) for name, column in values.items()}


def _targets(al: Floats, rng: np.random.Generator) -> Floats:
    """People who have always been short-sighted often choose to stay so."""
    stays_myopic = rng.random(len(al)) < np.clip(0.19 + 0.17 * (al - 24), 0.03, 0.8)
    return np.where(stays_myopic, rng.choice([-1.5, -2, -2.5], len(al)), rng.choice([0, -0.25], len(al)))


def _fellow_normals(patient: Ints, variables: int, correlation: float, rng: np.random.Generator) -> Floats:
    shared = rng.standard_normal((variables, patient[-1] + 1))[:, patient]
    own = rng.standard_normal((variables, len(patient)))
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
