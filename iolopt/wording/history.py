"""Sentences about what has changed in a clinic, and where its formula fails."""

from calendar import month_name

from iolopt.findings import Finding
from iolopt.findings import calibration as found
from iolopt.findings.jobs import FormulaMissed
from iolopt.wording.phrases import band_text, direction, formula_title, group_title

USUAL_CAUSES = "Look for a new biometer, refraction lane or technique."


def sentence(it: Finding) -> str | None:
    match it:
        case found.Drifted(shape="slope"):
            return (
                f"The mean error{_within(it.within)} has been creeping: eyes now end {direction(it.dioptres)} than on "
                f"{it.since} (p = {it.p:.1g}). Check the biometer's calibration. The constants are for today's level."
            )
        case found.Drifted():
            cause = f"The likely cause is the new {it.cause[0]}, {it.cause[1]}." if it.cause else USUAL_CAUSES
            return (
                f"The mean error{_within(it.within)} has shifted. Since about {it.since}, eyes end "
                f"{direction(it.dioptres)} than before (p = {it.p:.1g}). {cause} "
                "The constants and the advice are for the time since then."
            )
        case found.TooFewSince():
            return (
                f"Too few eyes since the shift of about {it.since} to tell its size, or whether it holds here. "
                "Look for its cause, and wait for more refractions."
            )
        case found.ShiftEnded():
            return (
                f"From about {it.since} to {it.until}, {it.eyes} eyes{_within(it.within)} ended "
                f"{direction(it.dioptres)} than before and after. That has ended, so it moves no constant."
            )
        case found.SeasonalWave():
            return (
                f"The mean error{_within(it.within)} follows the seasons, by {it.dioptres:.2f} D to either side, "
                f"and is most hyperopic for surgery in {month_name[it.month]}. "
                "The constants are for the year's average."
            )
        case found.SurgeonDiffers():
            when = f", new since {it.since}," if it.since else f", who last operated on {it.until}," if it.until else ""
            follows = "are for the other surgeons" if it.set_apart or it.until else "serve all surgeons together"
            if it.is_news and not it.set_apart:
                follows = "follow this surgeon for each lens that is now mostly theirs"
            return (
                f"The {it.eyes} eyes of the surgeon {it.surgeon}{when} end {direction(it.dioptres)} than the others' "
                f"({it.interval[0]:+.2f} to {it.interval[1]:+.2f} D). The constants {follows}. "
                "Group by surgeon to give each their own."
            )
        case found.BiometerDiffers():
            since = f", in use since {it.since}," if it.since else ""
            return (
                f"With the same readings, eyes measured on {it.biometer}{since} end {direction(it.dioptres)} than on "
                f"{it.than}. Each biometer has its own constants."
            )
        case found.FormulaMisses():
            return (
                f"With {formula_title(it.formula)} and the advised constants, eyes with "
                f"{band_text(it.measure, it.low, it.high)} end {it.dioptres:+.2f} D from their prediction "
                f"({it.interval[0]:+.2f} to {it.interval[1]:+.2f} D, {it.eyes} eyes). {_remedy(it)}"
            )
        case FormulaMissed():
            holds = f"{formula_title(it.holds)} holds there." if it.holds else "Check the power with another formula."
            return (
                f"The {it.eyes} past eyes with {band_text(it.measure, it.low, it.high)} ended about "
                f"{direction(it.dioptres)} than "
                f"{formula_title(it.formula)} predicted. {holds}"
            )
    return None


def _within(labels: dict[str, str]) -> str:
    return f" with {group_title(labels)}" if labels else ""


def _remedy(it: found.FormulaMisses) -> str:
    low, high = sorted(map(abs, it.interval))
    holds = [f"use {formula_title(it.holds)}, which holds there"] if it.holds else []
    aim = [f"aim {direction(-it.dioptres)} ({low:.2f} to {high:.2f} D)"] if it.aim else []
    return f"For such eyes, {', or '.join(holds + aim) or 'check the power with another formula'}."
