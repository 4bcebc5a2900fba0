"""What a column's header says, before its values are looked at."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from iolopt.intake import vocabulary
from iolopt.intake.words import by_key, keys_of, plain, word_key

BIOMETRY = (
    *("al", "acd", "aqd", "lt", "cct", "wtw"),
    *("r1", "r2", "r", "k1", "k2", "k", "rp1", "rp2", "r_back", "pk1", "pk2"),
)
POWER = ("iol_power", "iol_equivalent", "iol_sphere")
REFRACTION = ("seq", "sphere", "cylinder")
OUTCOME = (*REFRACTION, "auto_seq", "auto_sphere", "auto_cylinder")
NUMERIC = (*BIOMETRY, *POWER, *OUTCOME, "target")
DATES = ("surgery_date", "biometry_date", "refraction_date")

TIME_UNITS = {"days": 1, "weeks": 7, "months": 30.4}
LONGEST_HEADER = 120
BRACKETS = r"[(\[{（【]([^)\]}）】]*)[)\]}）】]"
VISIT = r"(?:at)?(?:\d{1,2}(?:days?|w|wks?|weeks?|m|mo|mos|months?|y|years?)|(?:day|w|week|m|month|po[dwm])\d{1,2})"


class Header(NamedTuple):
    name: str | None = None  # a key of COLUMNS or IDENTIFYING
    aside: str = ""  # the code of why a known column is not used
    qualifiers: frozenset[str] = frozenset()
    unit: str | None = None
    side: str | None = None
    keratometer_index: float | None = None
    doubtful: bool = False  # it only resembles a spelling
    other: str = ""  # the header or name that `aside` speaks of
    condition: str = ""  # that it marks

    @property
    def known(self) -> bool:
        return bool(self.name or self.aside) and not self.doubtful


@lru_cache(maxsize=4096)
def read_header(header: str) -> Header:
    if header in vocabulary.COLUMNS and header != "follow_up":
        return Header(header)
    if len(header) > LONGEST_HEADER or "°" in header:
        return Header()
    if found := _spelt(word_key(header)):
        return _meaning(Header(*found))
    index = re.search(r"(?:n ?= ?)?(1[.,]3\d+)", header)
    # A repeated header comes with a number: ours in brackets, and pandas' after a dot.
    header = re.sub(r" \(\d\)$|\.\d$", "", header.replace(index[0], "") if index else header)
    attempts = [header]
    outside, inside = re.sub(BRACKETS, " ", header), plain(" ".join(re.findall(BRACKETS, header)))
    if inside and not re.search(r"\b(sd|snr|tk|total|back|post\w*|pre\w*|axis|deg|int|endo\w*)\b", inside):
        attempts.append(outside)
    for attempt in attempts:
        words, unit, side = _without_unit_and_side(attempt)
        if found := _spelt("".join(words)):
            # Unknown words in brackets could make a refraction or a power somebody's prediction.
            doubtful = attempt != header and found[0] in (*REFRACTION, *POWER)
            number = float(index[1].replace(",", ".")) if index else None
            return _meaning(Header(*found, unit, side, number, doubtful))
    words, unit, side = _without_unit_and_side(header)
    return _resemblance(" ".join(words))._replace(unit=unit, side=side)


def unit_named(word: str) -> str | None:
    return _units().get(word_key(word))


def side_named(word: str) -> str | None:
    return _sides().get(word_key(word))


def is_band(cell: str) -> bool:
    """Whether this could stand above several headers and say whose or when they are."""
    words = plain(cell).split()
    timed = any(word_key(cell).startswith(keys_of(vocabulary.QUALIFIERS[when])) for when in ("after", "before"))
    return 0 < len(words) <= 3 and (timed or side_named(cell) is not None)


def _without_unit_and_side(header: str) -> tuple[list[str], str | None, str | None]:
    spaced = re.sub(r"(?<=[a-z])(?=O[DS]\b)|(?<=\bO[DS])(?=[A-Z])|(?<=[右左]眼)|(?=[右左]眼)", " ", header)
    words = re.sub(r"\b(right|left) eye\b", r"\1", plain(spaced)).split()
    unit = side = None
    for position in reversed(range(len(words))):
        word, counted = words[position], any(map(str.isdigit, words[max(position - 1, 0) : position + 2]))
        if len(words) > 1 and not unit and word in _units() and not (_units()[word] in TIME_UNITS and counted):
            unit = _units()[words.pop(position)]
            if position and words[position - 1] == "in":
                words[position - 1] = ""
    for position in (0, len(words) - 1, *range(len(words))):
        if len(words) > 1 and not side and not _spelt("".join(words)) and words[position] in _sides():
            rest = words[:position] + words[position + 1 :]
            if rest == ["r"] and words[position] == "lt":  # the right eye's lens thickness
                continue
            if _spelt("".join(rest)) or len(words[position]) > 2 or words[position] in ("od", "os"):
                words, side = rest, _sides()[words[position]]
    return words, unit, side


def _spelt(key: str, depth: int = 3) -> tuple[str | None, str, frozenset[str]] | None:
    """The spelling that is left once qualifiers have been taken from both ends."""
    if key in _names():
        return _names()[key], "", frozenset()
    if key in _not_used():
        return None, _not_used()[key], frozenset()
    if not depth:
        return None
    rests = [(key.removeprefix(word), kind) for word, kind in _qualifiers() if key.startswith(word)]
    rests += [(key.removesuffix(word), kind) for word, kind in _qualifiers() if key.endswith(word)]
    if any(map(str.isdigit, key)):
        rests.append((re.sub(f"^{VISIT}(?=post|se|sph|cyl|ref|mr|[bc])|{VISIT}$", "", key), "after"))
    for rest, kind in rests:
        if rest != key and (found := _spelt(rest, depth - 1)):
            return found[0], found[1], found[2] | {kind}
    return None


def _meaning(header: Header) -> Header:
    """What the qualifiers make of the spelling."""
    name, qualifiers = header.name, header.qualifiers
    if ("corneal" in qualifiers and name not in BIOMETRY) or (name == "target" and "after" in qualifiers):
        return header._replace(name="k") if name == "iol_power" else Header()
    if name == "seq" and qualifiers & {"planned", "predicted"} == {"planned"}:
        return header._replace(name="target")
    if name in (*BIOMETRY, *POWER, *OUTCOME, "lens", "iol_cylinder") and qualifiers & {"planned", "predicted"}:
        return header._replace(name=None, aside="planned")
    if "before" in qualifiers and name in (*OUTCOME, *POWER, "lens", "acuity", "refraction_date", "refraction_method"):
        return header._replace(name=None, aside="before")
    if name in BIOMETRY and "after" in qualifiers:
        return header._replace(name="postop_acd") if name == "acd" else header._replace(name=None, aside="after")
    if name in REFRACTION and "automatic" in qualifiers:
        return header._replace(name=f"auto_{name}")
    if name in REFRACTION and "implanted" in qualifiers:
        return header._replace(name={"seq": "iol_equivalent"}.get(name, f"iol_{name}"))
    if name == "follow_up" and header.unit not in TIME_UNITS:
        return Header()
    if header.aside == "maybe-surgery-date" and qualifiers & {"after", "before"}:
        return header._replace(name="refraction_date" if "after" in qualifiers else "biometry_date", aside="")
    return header


def _resemblance(words: str) -> Header:
    """A header that is no spelling may still name a condition, or be a rival of the outcome or the power."""
    conditions = {**vocabulary.CONDITIONS, "a combined operation": vocabulary.COMBINED}
    if not re.search(rf"{vocabulary.NEGATION}|\bfree\b|\brisk\b", re.sub(r"\b(yes no|no yes)\b", "", words)):
        for condition, pattern in conditions.items():
            if re.search(pattern, words):
                return Header("unsuitable", condition=condition)
    said = {
        kind
        for kind, own in vocabulary.QUALIFIERS.items()
        if kind and any(word in keys_of(own) for word in words.split())
    }
    if said & {"before", "planned", "predicted"} or re.search(
        r"error|\b(pe|sd|diff\w*|delta|change|abs\w*|date)\b", words
    ):
        return Header()
    rivals = {
        "iol_power": r"(iol|lens|implant\w*) power",
        "seq": r"\b(se|seq|mrse|refraction|spherical equivalent)\b"
        + (r"|\b(ref|refr|outcome|result)\b" if "after" in said else ""),
        "sphere": r"\b(sph|sphere)\b",
    }
    name = next((name for name, pattern in rivals.items() if re.search(pattern, words)), None)
    return Header(name, qualifiers=frozenset(said), doubtful=name is not None)


@cache
def _names() -> dict[str, str]:
    table = vocabulary.COLUMNS | vocabulary.IDENTIFYING
    return by_key(table) | {word_key(name): name for name in table}


@cache
def _not_used() -> dict[str, str]:
    return by_key(vocabulary.NOT_USED)


@cache
def _qualifiers() -> list[tuple[str, str]]:
    return sorted(by_key(vocabulary.QUALIFIERS).items(), key=lambda item: -len(item[0]))


@cache
def _units() -> dict[str, str]:
    return by_key(vocabulary.UNITS)


@cache
def _sides() -> dict[str, str]:
    return by_key(vocabulary.SIDES)
