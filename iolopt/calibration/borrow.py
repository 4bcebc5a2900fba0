"""The constants to enter from the clinic's model: those nearest to what the lens would do in all the clinic's eyes."""

from dataclasses import dataclass, replace

import numpy as np

from iolopt.arrays import Floats, count_distinct
from iolopt.calibration.fit import FEWEST_EYES, Fit, fit_group
from iolopt.calibration.pools import PLENTY, Pool, spread_sample
from iolopt.calibration.recommendation import Borrowing, Proposal, Recommendation, average_slopes
from iolopt.calibration.verdict import FEWEST_PATIENTS, Contrast
from iolopt.cohort.groups import Group
from iolopt.cohort.lengths import alike, unusual_range
from iolopt.elp.clinic import Circumstances, ClinicModel
from iolopt.eyes import Eyes
from iolopt.fitting.rounding import round_constants
from iolopt.fitting.uncertainty import Uncertainty
from iolopt.formulas.formula import Formula
from iolopt.settings import Settings
from iolopt.stats.chi_square import chi_square_p
from iolopt.stats.metrics import rms
from iolopt.stats.patients import Estimate, mean_by_patient

# Of other lenses' eyes, so that a large lens's constants are mostly for the eyes that get it.
MOST_OTHERS = 600
# A lens and a biometer must be known as well as this many eyes together would show them.
LEAST_WORTH = 10
# Slopes that differ from the model's by chance alone are not to add to the false advice.
SLOPES_SHARE = 0.1
REFRACTION_PER_POWER = 0.68


@dataclass(frozen=True, eq=False)
class Projection:
    """Some of the clinic's eyes as they would end today with one group's lens and biometer."""

    group: Group
    model: ClinicModel
    eyes: Eyes  # each keeps its own chance error
    expected: Floats  # without it
    rows: Floats  # of the model's design
    pulls: Floats
    covariance: Floats  # of its weights
    same_lens: Eyes  # all of the lens's eyes, as they are
    same_biometer: Eyes


@dataclass(frozen=True, eq=False)
class BorrowedProposal(Proposal):
    """Its fit is to the projection's eyes."""

    constants: Floats  # unrounded
    spread: Uncertainty
    expected: Floats
    level_variance: float  # of their mean

    def against(self, today: Floats) -> Contrast:
        formula, departures = self.fit.formula, self.expected - self.fit.problem.model.predict(today)
        sampled = mean_by_patient(departures, self.fit.patient)
        offset = Estimate(sampled.value, float(np.sqrt(sampled.se**2 + self.level_variance)), self.spread.degrees)
        slopes = [index for index, name in enumerate(formula.constant_names) if name != formula.shift]
        step = (self.constants - today)[slopes]
        distance = float(step @ np.linalg.solve(self.spread.covariance[np.ix_(slopes, slopes)], step))
        slopes_p = min(chi_square_p(distance, len(slopes)) / SLOPES_SHARE, 1)
        own, borrowed = self.recommended.eyes, self.recommended.borrowed
        of_lens = own + (borrowed.same_lens if borrowed else 0)
        return replace(super().against(today), offset=offset, slopes_p=slopes_p, own_eyes=own, lens_eyes=of_lens)


def project(pool: Pool, model: ClinicModel, group: Group) -> Projection | None:
    """None unless the model knows the lens, the biometer and the two together well enough."""
    lens, biometer, pairing = pool.codes(group.labels)
    eyes, of = model.eyes, model.of
    own, others, here = of.lens == lens, of.lens != lens, of.biometer == biometer
    if own.sum() < FEWEST_EYES or here.sum() < FEWEST_EYES:
        return None
    # Biometers read one eye differently, so the eyes are this biometer's. They are this lens's if it is not for all.
    others &= alike(eyes.al[own], eyes.al[others])
    readings = here if np.count_nonzero(here & (own | others)) >= FEWEST_EYES else own
    chosen = np.concatenate(
        [
            spread_sample(eyes, np.flatnonzero(readings & part), most)
            for part, most in ((own, PLENTY), (others, MOST_OTHERS))
        ]
    )
    same_biometer = eyes.take(here)
    today = Circumstances.today((lens, biometer, pairing), pool.surgeons_today(lens), len(of.times), len(chosen))
    moved = replace(eyes.take(chosen), sum_of_segments=np.full(len(chosen), same_biometer.sum_of_segments.mean() > 0.5))
    if (theirs := others[chosen]).any():
        # Another lens's power would leave the eye far from its target, where the formulas' optics differ.
        start, rows = model.design(moved, today)
        wanted = moved.seq + np.median(eyes.seq[own]) - np.median(moved.seq[theirs])
        change = start + model.weights @ rows + model.residual[chosen] - wanted
        moved = replace(moved, iol_power=moved.iol_power + theirs * change / REFRACTION_PER_POWER)
    start, rows = model.design(moved, today)
    level = rows.mean(axis=1)
    if level @ model.covariance @ level * model.precision.mean() > 1 / LEAST_WORTH and len(group.eyes) < FEWEST_EYES:
        return None
    expected = start + model.weights @ rows
    moved = replace(moved, seq=expected + model.residual[chosen])
    pulls, covariance = model.pulls[:, chosen], model.covariance_for(own)
    return Projection(group, model, moved, expected, rows, pulls, covariance, eyes.take(own), same_biometer)


def propose_borrowed(
    projection: Projection, formula: Formula, own_eyes: int, settings: Settings
) -> BorrowedProposal | None:
    """None where too few of the lens's eyes have what the formula needs, or the fit is in doubt."""
    needs = [*formula.needs, *(["r_back"] if formula.cornea and formula.cornea.back_ratio == "measured" else [])]
    same_lens, able = projection.same_lens.take(projection.same_lens.has(needs)), projection.eyes.has(needs)
    if len(same_lens) < FEWEST_EYES or count_distinct(same_lens.patient) < FEWEST_PATIENTS:
        return None
    eyes, expected, model = projection.eyes.take(able), projection.expected[able], projection.model
    smooth = fit_group(Group(projection.group.labels, replace(eyes, seq=expected)), formula, settings, settled=True)
    if smooth.solution is None or smooth.doubts or not projection.same_biometer.has(needs).any():
        return None

    constants, rows = smooth.solution.constants, projection.rows[:, able]
    slopes = smooth.problem.model.jacobian(constants)
    weighing = np.ones_like(slopes) if smooth.problem.only_centres else slopes
    # How each eye's expected refraction, and so each of the model's weights, moves the constants.
    by_eye = np.linalg.solve(weighing @ slopes.T, weighing)
    by_weight = by_eye @ rows.T
    sampling = _by_patient(by_eye * smooth.errors, smooth)
    spread = Uncertainty(by_weight @ projection.covariance @ by_weight.T + sampling @ sampling.T, model.degrees)
    changes = -(_by_patient(by_weight @ model.covariance @ projection.pulls[:, able], smooth) + sampling)
    fit = replace(smooth, eyes=eyes, problem=replace(smooth.problem, observed=eyes.seq))
    held_out = fit.errors - np.vecdot(slopes.T, changes.T[fit.patient])

    lengths, level = unusual_range(same_lens.al), rows.mean(axis=1)
    recommended = Recommendation(
        formula.named(round_constants(formula, smooth.problem, constants)),
        "all constants",
        own_eyes,
        {"all constants": float(rms(held_out))},
        float(spread.half_widths(settings.level, average_slopes(fit, constants, lengths))[0]),
        lengths,
        Borrowing(max(len(same_lens) - own_eyes, 0), len(model.eyes) - len(projection.same_lens)),
    )
    return BorrowedProposal(
        recommended, fit, held_out, constants, spread, expected, float(level @ projection.covariance @ level)
    )


def _by_patient(values: Floats, fit: Fit[Formula]) -> Floats:
    return np.array([np.bincount(fit.patient, row) for row in values])
