"""Numbers as people and devices write them. NaN is a missing value, and infinity one that cannot be read."""

import math
import re
import unicodedata
from typing import Any

from iolopt.intake.words import is_missing, text

UNREADABLE = math.inf
LARGEST = 1e15
LONGEST_CELL = 100  # no number is longer, and the patterns are slow on long text

SIGNS = str.maketrans("−–—‐‑‒,٫×", "------..x")
NUMBER = r"[+-]? ?\d*\.?\d+"
SIGNED = r"[+-] ?\d*\.?\d+|0\.?0*"
UNIT = r" ?(?:(?:d|dpt|dptr|ds|dc|dsph|dcyl|sph|cyl|diopt\w*|mm|[μu]m)\.?)?"
PLANO = r"plano|plan|pl|plane|emmetropia|emmetropie|平光"
NO_CYLINDER = r"ds|sph|sphere|spherical"
AXIS = r" ?(?:x|@|/|\*|ax?|axis| ) ?\d{1,3}(?:\.\d+)? ?(?:°|o|deg)?"
# A reading addition, an acuity or a word in brackets after a refraction.
REMARK = rf"(?<=.)(?: add ?{NUMBER}{UNIT}| ?\((?:(?:6|20)/[\d.]+[-+\d]*|[a-z][a-z /]+\d?)\))+$"
POWER_IN_TEXT = rf"(?:^|[ (/:;]|\. |(?=\+))([+-]?\d{{1,2}}\.\d{{1,2}}|[+-]\d{{1,2}}|\d{{1,2}}(?= ?d\b)){UNIT}(?:\)|$| )"
SPHERE_LABEL, CYLINDER_LABEL = r"(?:d?sph\w*|d?s|de|esf|sf|sfera)[.:]?", r"(?:d?[cz][yi]l[a-z]*|d?c)[.:]?"
LABELLED_AXIS = r"(?:[ ./]*(?:[x@*]|a[a-z]{0,4}|e[ij][a-z]{1,2})?[.: ]*\d{1,3} ?[°o]?)?"
LABELLED = (
    rf"(?:{SPHERE_LABEL} ?(?P<sphere>{NUMBER}|{PLANO}){UNIT})?[ ./]*"
    rf"(?:{CYLINDER_LABEL} ?(?P<cylinder>{SIGNED})(?!\d){UNIT}{LABELLED_AXIS})?",
    rf"(?:(?P<sphere>{NUMBER}(?= ?{SPHERE_LABEL})|0) ?(?:{SPHERE_LABEL})?)?[ ./]*"
    rf"(?:(?P<cylinder>[+-] ?\d*\.?\d+) ?{CYLINDER_LABEL}{LABELLED_AXIS})?",
)
TORICITY, CYLINDER_WORD = r"[+-]? ?\d(?:\.\d\d?)?(?![\d.])", r"(?:cyl|zyl|cil)[a-z]*\.?|torus"
LENS_CYLINDER = (
    rf"(?:(?:\b(?:{CYLINDER_WORD})|(?<= )c)[ :=]*({TORICITY})(?: ?d\b)?"
    rf"|(?<![\w.])({TORICITY}) ?(?:d? ?(?:{CYLINDER_WORD})|dc\b)"
    rf"|(?:(?<=\.\d)|(?<=\.\d\d))(?: ?d)? ?/ ?({TORICITY})(?: ?d\b)?)"
    r"(?: ?[x@] ?\d{1,3}°?)?"
)


def number(cell: Any) -> float:
    if type(cell) is float and abs(cell) < LARGEST:
        return cell
    if isinstance(cell, bool):
        return UNREADABLE
    try:
        value = float(cell)
    except (TypeError, ValueError, OverflowError):
        return _written_number(cell) if isinstance(cell, str) else UNREADABLE
    return UNREADABLE if abs(value) >= LARGEST or (isinstance(cell, str) and "_" in cell) else value


def refraction(cell: Any) -> float:
    """The spherical equivalent of a number, of 'plano' or of a whole prescription."""
    value = number(cell)
    if value != UNREADABLE or not isinstance(cell, str):
        return value
    written = re.sub(rf"^(?:{PLANO})\b\.?", "0", re.sub(REMARK, "", _normal(cell)))
    if (labelled := _labelled_refraction(written)) is not None:
        return labelled
    if found := re.fullmatch(rf"({NUMBER}){UNIT}(?: ?/? ?(?:{NO_CYLINDER}))?", written):
        return _float(found[1])
    # A cylinder without its sign could be in either notation.
    whole = rf"({NUMBER}){UNIT}(?: ?[/(] ?| |(?=[+-]))({SIGNED}){UNIT}(?:\)?{AXIS}|\)\d{{1,3}}°?)?\)?"
    found = re.fullmatch(whole, written)
    return _float(found[1]) + _float(found[2]) / 2 if found else UNREADABLE


def _labelled_refraction(written: str) -> float | None:
    """As in 'S-0.50 C-0.75 as 10' or '-0.50 DC x 110', where the labels tell a sphere from a cylinder."""
    for form in LABELLED:
        found = re.fullmatch(form, written)
        if found and (found["sphere"] or found["cylinder"]):
            sphere = found["sphere"] or "0"
            return (0 if sphere[0].isalpha() else _float(sphere)) + _float(found["cylinder"] or "0") / 2
    return None


def is_prescription(cell: Any) -> bool:
    """Whether the cell says what the cylinder is, too."""
    return (
        isinstance(cell, str)
        and math.isfinite(refraction(cell))
        and bool(re.search(r"[\do][ /(]+[+-]|\d[+-]|[cs]|de", _normal(cell)))
    )


def cylinder(cell: Any) -> float:
    """An empty cell is no cylinder, but one that says 'unknown' is missing."""
    value = number(cell)
    if math.isfinite(value) or not isinstance(cell, str):
        return value
    written = _normal(cell)
    if re.fullmatch(rf"(?:{PLANO}|{NO_CYLINDER}|none|nil)?\.?", written):
        return 0.0
    found = re.fullmatch(rf"({NUMBER}){UNIT}{AXIS}", written)
    return _float(found[1]) if found else value


def meridians(cell: Any) -> tuple[float, float]:
    """Both corneal values of 43.25/44.10@90, or one value twice."""
    value = number(cell)
    if value == UNREADABLE and isinstance(cell, str):
        axis = r"(?: ?(?:@|x) ?\d{1,3} ?°?)?"
        if found := re.fullmatch(rf"({NUMBER}){UNIT}{axis}(?: ?[/;] ?({NUMBER}){UNIT}{axis})?", _normal(cell)):
            return _float(found[1]), _float(found[2] or found[1])
    return value, value


def lens_and_power(cell: Any, whole_numbers: bool = False) -> tuple[str, float]:
    """The two parts of 'SN60WF +21.5'. A bare 21 could belong to the name, unless `whole_numbers` says not."""
    if (value := number(cell)) != UNREADABLE:
        return "", value
    shown = split_lens_cylinder(cell)[0]
    if (value := number(shown)) != UNREADABLE:
        return "", value
    if not any(map(str.isdigit, shown)):
        return shown, math.nan
    written = shown.translate(SIGNS)
    found = list(re.finditer(POWER_IN_TEXT, written, re.IGNORECASE))
    if not found and whole_numbers:
        found = list(re.finditer(r" ([1-3]?\d)$", written))
    if len(found) != 1:
        return shown, UNREADABLE if found else math.nan
    return f"{shown[: found[0].start()]} {shown[found[0].end() :]}".strip(" ,;:/"), float(found[0][1])


def split_lens_cylinder(cell: Any) -> tuple[str, float]:
    """'SN6AT3 21.5 cyl 1.5D' as the text without its cylinder, and that."""
    shown = text(cell)
    several = len(re.findall(r"\d+(?:[.,]\d+)?", shown[:LONGEST_CELL])) > 1
    found = re.search(LENS_CYLINDER, shown[:LONGEST_CELL].translate(SIGNS), re.IGNORECASE) if several else None
    if not found:
        return shown, 0.0
    return f"{shown[: found.start()]} {shown[found.end() :]}".strip(" ,;:/()"), _float(found[1] or found[2] or found[3])


def _written_number(cell: str) -> float:
    written = _normal(cell)
    if not any(map(str.isdigit, written)):
        return math.nan if is_missing(cell) else UNREADABLE
    # Biometers put * or ! beside a value that was edited or is uncertain.
    if found := re.fullmatch(rf"({NUMBER}(?:e[+-]?\d+)?){UNIT} ?[*!]?", written):
        return _float(found[1])
    if found := re.fullmatch(r"\((\d*\.?\d+)\)|(\d*\.?\d+)-", written):  # a spreadsheet's negative formats
        return -float(found[1] or found[2])
    if re.fullmatch(r"(?:±|\+/?-) ?0\.?0*", written):
        return 0.0
    return math.nan if written.startswith("#div") else UNREADABLE


def _normal(cell: str) -> str:
    return unicodedata.normalize("NFKC", text(cell)[:LONGEST_CELL]).translate(SIGNS).lower()


def _float(written: str) -> float:
    return float(written.replace(" ", ""))
