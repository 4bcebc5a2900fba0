"""A whole clinic's year: lenses of unequal volume, four surgeons, a change of biometer, and an undisclosed formula."""

from dataclasses import replace

import numpy as np

from iolopt.eyes import Eyes
from iolopt.formulas.srkt import MM_PER_A_CONSTANT
from iolopt.simulation import Calculator
from iolopt.simulation.traced import Biometer, Implant, Surgeon, TracedClinic

CALCULATOR = "Calculator predicted"
ORDINARY = (0.0, 29.5)
YEAR = TracedClinic(
    lenses=(
        Implant(name="Workhorse", share=0.58, lengths=ORDINARY),
        Implant(name="Second", share=0.2, label=119.3, vault=0.1, lengths=ORDINARY),
        Implant(name="Soft", share=0.15, label=118.2, vault=0.3, index=1.46, front=0.9, lengths=ORDINARY),
        Implant(name="Extended", share=0.04, label=119.1, vault=0.25, lengths=(21.5, 27.0)),
        Implant(name="Newcomer", share=0.08, label=119.1, period=(0.8, 1.0), lengths=ORDINARY),
        Implant(name="Low power", label=118.9, front=0.8, lengths=(29.5, 40.0)),
    ),
    biometers=(
        Biometer(name="IOLMaster 700", period=(0.0, 0.6)),
        Biometer(name="Argos", period=(0.6, 1.0), sum_of_segments=True, radius_bias=0.01, depth_bias=0.05),
    ),
    surgeons=(
        Surgeon(name="Surgeon A", share=0.4),
        Surgeon(name="Surgeon B", share=0.3, dioptres=0.05),
        Surgeon(name="Surgeon C", share=0.2, dioptres=-0.03),
        Surgeon(name="Surgeon D", share=0.1, dioptres=-0.15),
    ),
    myopic=True,
    first_day="2026-01-05",
    days=340,
)


def clinic_year(count: int, seed: int) -> Eyes:
    """The undisclosed formula is a stand-in: Castrop, with a lens position that follows the A-constant."""
    eyes = YEAR.simulate(count, seed)
    constant, predicted = np.empty(len(eyes)), np.empty(len(eyes))
    for lens in YEAR.lenses:
        own = eyes.labels["lens"] == lens.name
        calculator = Calculator("castrop", {"C": 0.38, "H": MM_PER_A_CONSTANT * (lens.label - 119.3), "R": 0.1})
        constant[own], predicted[own] = lens.label, calculator.refraction(eyes.take(own))
    # Both eyes are measured before the first is operated on.
    first = np.unique(eyes.patient, return_index=True, return_inverse=True)
    waited = np.random.default_rng(seed).integers(7, 50, len(first[1])).astype("timedelta64[D]")
    measured = (eyes.surgery_date[first[1]] - waited)[first[2]]
    return replace(eyes, biometry_date=measured, constant_used=constant, predictions={CALCULATOR: predicted.round(2)})
