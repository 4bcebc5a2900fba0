"""Patients whose biometry fits much better if it is switched between their eyes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from iolopt.cohort.robust_fit import robust_sd
from iolopt.cohort.screening import Judgement
from iolopt.eyes import Eyes
from iolopt.findings.data import SidesLookSwitched
from iolopt.formulas.srkt import SRKT

FEWEST_PAIRS = 10
# The difference between a patient's two errors, in robust SDs of all such differences: as recorded, and if switched.
APART, TOGETHER = 3.5, 2.0
LEAST_GAIN = 1.25  # D
# Among many patients some fit better by chance, so it takes this share of them.
LEAST_SHARE = 0.01


def switched_sides(eyes: Eyes, judged: Sequence[Judgement]) -> SidesLookSwitched | None:
    if not judged or not judged[0].able.all():
        return None
    order = np.argsort(eyes.patient, kind="stable")
    paired = np.flatnonzero(np.diff(eyes.patient[order]) == 0)
    if len(paired) < FEWEST_PAIRS:
        return None
    first, second = order[paired], order[paired + 1]
    difference = judged[0].fit.errors[first] - judged[0].fit.errors[second]
    sd = robust_sd(difference)
    apart = np.abs(difference) > max(APART * sd, LEAST_GAIN)
    one, other, difference = eyes.take(first[apart]), eyes.take(second[apart]), difference[apart]
    for own, fellow, sign in ((one, other, 1), (other, one, -1)):
        switched = replace(fellow, iol_power=own.iol_power)
        difference = difference + sign * (
            SRKT.model(own).predict(SRKT.start) - SRKT.model(switched).predict(SRKT.start)
        )
    gain = np.abs(judged[0].fit.errors[first[apart]] - judged[0].fit.errors[second[apart]]) - np.abs(difference)
    found = (np.abs(difference) < TOGETHER * sd) & (gain > LEAST_GAIN)
    if found.sum() < max(1, LEAST_SHARE * len(paired)):
        return None
    return SidesLookSwitched(pairs=list(zip(one.row[found].tolist(), other.row[found].tolist(), strict=True)))
