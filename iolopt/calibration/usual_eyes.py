"""How far an eye lies from the past ones, in all its measures together."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from iolopt.arrays import Floats
from iolopt.elp.inputs import COMMON_GAP
from iolopt.eyes import Eyes

# The least SD that each measure is taken to have, once those before it are known.
LEAST_SD = {"al": 0.3, "r": 0.1, "acd": 0.1, "lt": 0.1, "wtw": 0.15, "cct": 0.015}
NEVER_ODD = 4.0  # SDs


@dataclass(frozen=True)
class UsualMeasure:
    name: str
    mean: float
    slopes: list[float]  # on the scores of the measures before it
    sd: float  # of what those leave

    def scores(self, eyes: Eyes, earlier: list[Floats]) -> Floats:
        """A gap counts as the value that the other measures suggest."""
        expected = self.mean + sum(slope * score for slope, score in zip(self.slopes, earlier, strict=False))
        return np.nan_to_num((eyes.measure(self.name) - expected) / self.sd)


@dataclass(frozen=True)
class UsualEyes:
    measures: list[UsualMeasure]
    oddest: float

    @classmethod
    def of(cls, eyes: Eyes, names: Iterable[str]) -> "UsualEyes":
        measures, scores = list[UsualMeasure](), list[Floats]()
        for name in filter(set(names).__contains__, LEAST_SD):
            if (known := eyes.has([name])).mean() > 1 - COMMON_GAP:
                values = eyes.measure(name)[known]
                rest = values - values.mean()
                slopes = [float(score[known] @ rest / len(rest)) for score in scores]
                sd = max(rest @ rest / len(rest) - np.square(slopes).sum(), LEAST_SD[name] ** 2) ** 0.5
                measures.append(UsualMeasure(name, float(values.mean()), slopes, float(sd)))
                scores.append(measures[-1].scores(eyes, scores))
        oddest = float(_length(scores[1:], eyes).max())
        return cls(measures, max(NEVER_ODD, round(oddest + 0.05, 1)))

    def distance(self, eyes: Eyes) -> Floats:
        """Mahalanobis's, in SDs."""
        return _length(self._scores(eyes), eyes)

    def oddness(self, eyes: Eyes) -> Floats:
        """The distance from the usual eye of the same length. A few very long eyes would excuse anything else."""
        return _length(self._scores(eyes)[1:], eyes)

    def _scores(self, eyes: Eyes) -> list[Floats]:
        scores: list[Floats] = []
        for measure in self.measures:
            scores.append(measure.scores(eyes, scores))
        return scores


def _length(scores: list[Floats], eyes: Eyes) -> Floats:
    return np.sqrt(sum((score**2 for score in scores), np.zeros(len(eyes))))
