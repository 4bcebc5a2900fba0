from collections.abc import Callable
from dataclasses import dataclass

from iolopt.arrays import Floats
from iolopt.stats import metrics

Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Objective:
    """Minimise `loss` of the errors, while holding their `centre`, if there is one, at zero."""

    name: str
    title: str
    loss: Statistic
    centre: Statistic | None = None
    # Whether it has continuous derivatives, which the gradient solvers need.
    smooth: bool = False
    # With the centre held at zero, a single constant has no freedom left for the loss.
    needs_several_constants: bool = False
    # The constants' scatter falls with the number of eyes to this power.
    rate: float = 1 / 2

    def minimised(self, constants: int) -> str:
        """The name of the figure that a solver reports. One constant can only bring the centre to zero."""
        return f"|{self.name}|" if self.centre and constants == 1 else self.loss.__name__


OBJECTIVES = {
    objective.name: objective
    for objective in (
        Objective("rms", "the smallest root-mean-square error", metrics.rms, smooth=True),
        Objective("mae", "the smallest mean absolute error", metrics.mae),
        Objective("medae", "the smallest median absolute error", metrics.medae, rate=1 / 3),
        Objective("mean", "zero mean error", metrics.rms, metrics.mean, smooth=True),
        Objective("median", "zero median error", metrics.rms, metrics.median),
        Objective(
            "sd",
            "the smallest SD with zero mean error",
            metrics.sd,
            metrics.mean,
            smooth=True,
            needs_several_constants=True,
        ),
        Objective(
            "interval",
            "the narrowest central 90 % with zero mean error",
            metrics.interval,
            metrics.mean,
            needs_several_constants=True,
            rate=1 / 3,
        ),
    )
}
