"""Unused columns and remarks that explain the errors, as coded lenses or an unknown word for LASIK do."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from iolopt.arrays import Bools, Floats, Ints, Objects, factorise
from iolopt.eyes import EQUIPMENT, Eyes
from iolopt.findings.questions import Answer, ColumnSplitsErrors, Question, ignoring, naming
from iolopt.intake.cells.marks import says_no, says_yes
from iolopt.intake.columns.shapes import MOST_ENTRIES
from iolopt.intake.ledger import Ledger
from iolopt.intake.optics import FEWEST_JUDGED, Yardstick
from iolopt.intake.words import plain
from iolopt.settings import Settings

LEVEL = 0.01  # for all the tests of a run together
# What the difference must exceed by two standard errors, in D. Trends in the biometry are the formula's own, but
# eyes after laser surgery are long and flat, so removing the trends hides part of their error.
LEAST_WITH_TRENDS, LEAST_WITHOUT = 0.25, 0.6
LARGEST_ERROR = 2.5
FELLOW_CORRELATION = 0.5
FEWEST_PATIENTS = 3
MOST_WORDS = 200
RARE = 0.25


class Subset(NamedTuple):
    column: str
    text: str
    by_word: bool
    eyes: Bools


def split_questions(eyes: Eyes, columns: Mapping[str, Objects], settings: Settings, ledger: Ledger) -> list[Question]:
    """At most one for each column. `columns` holds each eye's text by header."""
    known = eyes.has(["al", "r", "iol_power", "seq"])
    remarks = {column.header for column in ledger.columns if column.name}
    tested = {
        header: own[known]
        for header, own in columns.items()
        if header not in remarks or "remarks" not in settings.confirm
    }
    subsets = [subset for header, own in tested.items() for subset in _subsets(header, own, settings)]
    if not subsets or known.sum() < FEWEST_JUDGED:
        return []
    eyes = eyes.take(known)
    yardstick, patient = Yardstick.of(eyes, (*EQUIPMENT, *settings.group_by)), eyes.patient_codes()
    critical = NormalDist().inv_cdf(1 - LEVEL / 4 / len(subsets))
    clearest: dict[str, tuple[float, Subset, float, float]] = {}
    for trends, least in ((True, LEAST_WITH_TRENDS), (False, LEAST_WITHOUT)):
        errors = np.clip(np.nan_to_num(yardstick.errors(eyes.seq, trends)), -LARGEST_ERROR, LARGEST_ERROR)
        for subset in subsets:
            difference, se = _difference(errors, subset.eyes, patient, least)
            clarity = abs(difference) / se
            if (
                clarity > max(critical, clearest.get(subset.column, (0,))[0] + 1e-9)
                and abs(difference) - 2 * se > least
            ):
                clearest[subset.column] = clarity, subset, difference, se
    questions: list[Question] = []
    for header, (_, subset, difference, se) in clearest.items():
        ledger.free_text[header] = [subset.text or "(empty)"]
        proposal, choices = _answers(header, tested[header], header in remarks)
        questions.append(
            ColumnSplitsErrors(
                column=header,
                by_word=subset.by_word or header in remarks,
                difference=round(difference, 3),
                se=round(se, 3),
                rows=eyes.row[subset.eyes].tolist(),
                proposal=proposal,
                choices=choices,
            )
        )
    return questions


def _subsets(header: str, texts: Objects, settings: Settings) -> Iterator[Subset]:
    """The eyes with each entry, and with each word. Of two entries, the rarer one stands for both."""
    codes, entries = factorise(texts.tolist())
    counts = np.bincount(codes)
    harmless = set(map(plain, settings.harmless_words))
    order = np.argsort(counts, kind="stable").tolist()
    for code in order[:1] if len(entries) == 2 else order if 2 < len(entries) <= MOST_ENTRIES else ():
        if counts[code] >= FEWEST_PATIENTS and plain(entries[code]) not in harmless:
            yield Subset(header, entries[code], False, codes == code)
    holding = defaultdict(list)
    for code, entry in enumerate(entries):
        for word in dict.fromkeys(plain(entry).split()):
            if word not in harmless and not word.isdigit():
                holding[word].append(code)
    shared = [word for word, own in holding.items() if len(own) > 1 or len(entries) > MOST_ENTRIES]
    for word in sorted(shared, key=lambda word: -counts[holding[word]].sum())[:MOST_WORDS]:
        if FEWEST_PATIENTS <= counts[holding[word]].sum() < len(codes):
            yield Subset(header, word, True, np.isin(codes, holding[word]))


def _difference(errors: Floats, inside: Bools, patient: Ints, least: float) -> tuple[float, float]:
    """Of the mean errors, with its standard error by patient. A few eyes cannot show their own spread."""
    parts = [(errors[own], patient[own]) for own in (inside, ~inside)]
    difference = float(parts[0][0].mean() - parts[1][0].mean())
    if abs(difference) <= least:
        return difference, np.inf
    pooled = sum(values.var() * len(values) for values, _ in parts) / (len(errors) - 2)
    variance = 0.0
    for values, own in parts:
        sizes = np.bincount(own)
        patients = np.count_nonzero(sizes)
        if patients < FEWEST_PATIENTS:
            return difference, np.inf
        modelled = pooled * np.sum(sizes * (1 + (sizes - 1) * FELLOW_CORRELATION))
        seen = np.sum(np.bincount(own, values - values.mean()) ** 2) * patients / (patients - 1)
        variance += max(modelled, seen) / len(values) ** 2
    return difference, max(variance**0.5, 1e-3)


def _answers(header: str, texts: Objects, is_read: bool) -> tuple[Answer | None, tuple[Answer, ...]]:
    """Only a rare yes in words is proposed: numbers could as well be lenses or surgeons."""
    if is_read:
        return None, ({"confirm": ["remarks"]},)
    entries = set(texts.tolist())
    yes = [entry for entry in entries if says_yes(entry) and not entry.isdigit()]
    if all(entry in yes or says_no(entry) for entry in entries) and 0 < np.isin(texts, yes).mean() < RARE:
        return naming(unsuitable=header), (ignoring(header),)
    return None, (ignoring(header), naming(lens=header), naming(unsuitable=header), naming(surgeon=header))
