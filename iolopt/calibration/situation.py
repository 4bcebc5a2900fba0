"""What holds for every formula of a group, and the verdict that follows from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from iolopt.arrays import Bools, Floats
from iolopt.calibration.drift import Drift
from iolopt.calibration.fit import FEWEST_EYES, Fit
from iolopt.calibration.practice import Practice
from iolopt.calibration.recommendation import Proposal
from iolopt.calibration.verdict import for_few_eyes, keep_or_change, stray_automatic
from iolopt.cohort.groups import Group
from iolopt.findings import Finding, Note
from iolopt.findings.calibration import (
    BlankLens,
    Borrowed,
    NearZeroPower,
    OneConstantForm,
    UnusualLengths,
)
from iolopt.findings.verdict import Verdict
from iolopt.formulas.formula import Formula
from iolopt.settings import Settings


@dataclass(frozen=True, eq=False)
class Situation:
    group: Group
    holds: Bools  # which of its eyes tell what holds today
    history: list[Finding]
    unsettled: list[Finding]  # that keep today's level from being known
    drift: Drift | None
    practice: Practice
    out_of_use: list[Finding]
    settings: Settings

    @cached_property
    def counted(self) -> Bools:
        """The eyes that the constants to enter may rest on."""
        return self.holds & ~stray_automatic(self.group.eyes, self.settings)

    def spoilers(self, name: str) -> list[Finding]:
        """Reasons to give no constants, however good the fit."""
        return [*self.practice.spoilers(name), *self.unsettled]

    def doubts(self, fits: Sequence[Fit[Formula]], proposal: Proposal | None) -> list[Finding]:
        """That a group's own eyes are too few is beside the point where constants rest on more, or wait for more."""
        own_alone = not (proposal or self.unsettled)
        return [doubt for fit in fits if own_alone or len(fit.eyes) >= FEWEST_EYES for doubt in fit.doubts]

    def findings(self, proposal: Proposal | None) -> list[Finding]:
        lengths = proposal.recommended.lengths if proposal else None
        return [*self.history, *([UnusualLengths(shortest=lengths[0], longest=lengths[1])] if lengths else [])]

    def notes(self, proposal: Proposal | None) -> list[Note]:
        notes: list[Note] = []
        if proposal and (borrowed := proposal.recommended.borrowed) and (borrowed.same_lens or borrowed.other_lenses):
            notes.append(Borrowed(eyes=proposal.recommended.eyes, **vars(borrowed)))
        if proposal and proposal.recommended.form == "one constant":
            simple, whole = (proposal.recommended.held_out_rms[form] for form in ("one constant", "all constants"))
            notes.append(OneConstantForm(constant=proposal.fit.formula.shift or "", rms=simple, triplet_rms=whole))
        return notes

    def judge(
        self, basis: Fit[Formula], today: Floats, proposal: Proposal | None, objections: Sequence[Finding]
    ) -> tuple[Verdict, list[Finding]]:
        """The verdict, and what it found. `objections` are reasons to withhold it beside the fit's own doubts."""
        if objections or self.out_of_use:
            return Verdict(advice="withheld"), []
        if proposal:
            return keep_or_change(proposal.against(today), self.settings)
        # A weak lens's offset is the formula's and not the constant's, and a blank lens has no constant.
        if len(basis.eyes) >= FEWEST_EYES or any(
            isinstance(doubt, NearZeroPower | BlankLens) for doubt in basis.doubts
        ):
            return Verdict(advice="withheld"), []
        return for_few_eyes(basis.eyes, basis.problem.errors(today), self.settings)
