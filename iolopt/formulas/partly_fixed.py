"""A formula of which only some constants are fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

import numpy as np

from iolopt.arrays import Floats
from iolopt.eyes import Eyes
from iolopt.formulas.formula import LensFormula
from iolopt.formulas.model import LensModel


@dataclass(frozen=True, kw_only=True)
class PartlyFixed(LensFormula):
    """`constants` are the free ones. By name they all come and go, so that a result stands alone."""

    whole: LensFormula
    fixed: Mapping[str, float] = field(hash=False)

    def model(self, eyes: Eyes) -> LensModel:
        names, whole = self.whole.constant_names, replace(self.whole, cornea=self.cornea)
        held = np.array([self.fixed.get(name, 0) for name in names], dtype=float)
        return whole.model(eyes).with_only(list(map(names.index, self.constant_names)), held)

    def named(self, constants: Floats) -> dict[str, float]:
        known = {**self.fixed, **super().named(constants)}
        return {name: known[name] for name in self.whole.constant_names}

    def check_names(self, constants: Mapping[str, object]) -> None:
        self.whole.check_names(constants)


def with_fixed(formula: LensFormula, by_formula: Mapping[str, Mapping[str, float]]) -> LensFormula:
    if not (fixed := by_formula.get(formula.name)):
        return formula
    same = {own.name: getattr(formula, own.name) for own in fields(formula)}
    same["constants"] = tuple(constant for constant in formula.constants if constant.name not in fixed)
    same["shift"] = None if formula.shift in fixed else formula.shift
    return PartlyFixed(**same, whole=formula, fixed=fixed)
