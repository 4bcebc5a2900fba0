"""Every setting and its default. These are plain dataclasses, which the numeric core can take as they are."""

from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Literal, TypeAlias

from annotated_types import Ge, Interval

from iolopt.formulas.cornea import Cornea
from iolopt.settings.alarms import AlarmSettings
from iolopt.settings.audit import AuditSettings
from iolopt.settings.bootstrap import BootstrapSettings
from iolopt.settings.clinic import AdviceSettings, CalculatorSettings, ConstantsSettings, CurrentConstants
from iolopt.settings.compare import CompareSettings
from iolopt.settings.data import DataSettings
from iolopt.settings.elp import ElpSettings
from iolopt.settings.solvers import InteriorPointSettings, SwarmSettings, TrustRegionSettings

ObjectiveName: TypeAlias = Literal["rms", "mae", "medae", "mean", "median", "sd", "interval"]
SolverName: TypeAlias = Literal["auto", "pso", "trf", "interior-point"]


@dataclass(frozen=True)
class Settings(DataSettings):
    format_version: Annotated[int, Interval(ge=1, le=1)] = 1
    seed: Annotated[int, Ge(0)] = 0
    level: Annotated[float, Interval(ge=0.5, le=0.999)] = 0.95

    current: CurrentConstants = field(default_factory=dict)
    used_before: dict[date, CurrentConstants] = field(default_factory=dict)
    made_with: CurrentConstants = field(default_factory=dict)
    calculators: dict[str, CalculatorSettings] = field(default_factory=dict)
    advice: AdviceSettings = field(default_factory=AdviceSettings)

    formulas: tuple[str, ...] = ()
    castrop: Cornea = field(default_factory=Cornea)
    objective: ObjectiveName = "rms"
    bounds: dict[str, dict[str, tuple[float, float]]] = field(default_factory=dict)
    fixed: dict[str, dict[str, float]] = field(default_factory=dict)
    solver: SolverName = "auto"
    pso: SwarmSettings = field(default_factory=SwarmSettings)
    trf: TrustRegionSettings = field(default_factory=TrustRegionSettings)
    interior_point: InteriorPointSettings = field(default_factory=InteriorPointSettings)

    alarms: AlarmSettings = field(default_factory=AlarmSettings)
    audit: AuditSettings = field(default_factory=AuditSettings)
    bootstrap: BootstrapSettings = field(default_factory=BootstrapSettings)
    compare: CompareSettings = field(default_factory=CompareSettings)
    elp: ElpSettings = field(default_factory=ElpSettings)

    def every_level(self) -> list[ConstantsSettings]:
        """Each place that gives constants: for any lens, for a lens, and for a lens on a biometer."""
        on_biometers = [own for lens in self.lenses.values() for own in lens.biometers.values()]
        return [ConstantsSettings(self.current, self.used_before, self.made_with), *self.lenses.values(), *on_biometers]
