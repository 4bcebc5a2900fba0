"""Made-up patients: their biometry, their targets and their days of surgery."""

import numpy as np

from iolopt.arrays import Floats, Ints
from iolopt.eyes import Eyes, Source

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


def patient_of_each_eye(count: int, fellow_share: float, rng: np.random.Generator) -> Ints:
    pairs = int(count * fellow_share / 2)
    return np.sort(rng.permutation(count - pairs)[np.arange(count) % (count - pairs)])


def patients(patient: Ints, first_day: str, days: int, rng: np.random.Generator) -> Eyes:
    count, people = len(patient), patient[-1] + 1
    second = np.append(False, patient[1:] == patient[:-1])
    right_first = rng.random(people) < 0.6
    first_surgery = np.sort(rng.integers(0, days, people))
    biometry = _biometry(patient, rng)
    surgeons = np.array(["Surgeon A", "Surgeon B", "Surgeon C"], dtype=object)
    return Eyes.of(
        count,
        **biometry,
        target=targets(biometry["al"][~second], rng)[patient],
        female=(rng.random(people) < 0.56)[patient].astype(float),
        surgery_date=np.datetime64(first_day) + (first_surgery[patient] + 14 * second).astype("timedelta64[D]"),
        patient=patient,
        side=np.where(right_first[patient] != second, "OD", "OS").astype(object),
        source=np.full(count, Source("simulated")),
        labels={
            "lens": np.full(count, "SYNTHETIC", dtype=object),
            "surgeon": rng.choice(surgeons, people)[patient],
        },
    )


def _biometry(patient: Ints, rng: np.random.Generator) -> dict[str, Floats]:
    normals = fellow_normals(patient, len(MOMENTS), FELLOW_BIOMETRY_CORRELATION, rng)
    # The limit keeps every eye of a very large cohort within the plausible ranges.
    scores = np.clip(np.linalg.cholesky(CORRELATIONS) @ normals, -4.2, 4.2)
    scores[0] = np.expm1(AL_SKEW * scores[0] - AL_SKEW**2 / 2) / np.sqrt(np.expm1(AL_SKEW**2))
    values = {name: mean + sd * score for (name, (mean, sd)), score in zip(MOMENTS.items(), scores, strict=True)}
    radius, half_astigmatism = values.pop("r"), rng.gamma(2, 0.035, len(patient))
    values |= {"r1": radius + half_astigmatism, "r2": radius - half_astigmatism}
    return {name: column.round({"cct": 3, "wtw": 1}.get(name, 2)) for name, column in values.items()}


def targets(al: Floats, rng: np.random.Generator) -> Floats:
    """People who have always been short-sighted often choose to stay so."""
    stays_myopic = rng.random(len(al)) < np.clip(0.19 + 0.17 * (al - 24), 0.03, 0.8)
    return np.where(stays_myopic, rng.choice([-1.5, -2, -2.5], len(al)), rng.choice([0, -0.25], len(al)))


def fellow_normals(patient: Ints, variables: int, correlation: float, rng: np.random.Generator) -> Floats:
    shared = rng.standard_normal((variables, patient[-1] + 1))[:, patient]
    own = rng.standard_normal((variables, len(patient)))
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
