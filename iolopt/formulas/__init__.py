"""The published formulas. To add one, write its file and list it here."""

from iolopt.errors import InputError, suggestion
from iolopt.formulas.castrop import CASTROP
from iolopt.formulas.formula import LensFormula
from iolopt.formulas.haigis import HAIGIS, HAIGIS_A0
from iolopt.formulas.hofferq import HOFFER_Q
from iolopt.formulas.holladay1 import HOLLADAY_1
from iolopt.formulas.srkt import SRKT

DEFAULT_FORMULAS = (SRKT, HOFFER_Q, HOLLADAY_1, HAIGIS, CASTROP)
FORMULAS = {formula.name: formula for formula in (*DEFAULT_FORMULAS, HAIGIS_A0)}
CLINIC = "clinic"  # a clinic's own formula, which has no constants


def formula_named(name: str) -> LensFormula:
    if name == CLINIC:
        raise InputError(f"The formula '{CLINIC}' has no constants. 'iolopt elp-ml' learns it, for 'iolopt predict'.")
    if name not in FORMULAS:
        raise InputError(f"There is no formula '{name}'. {suggestion(name, FORMULAS)}")
    return FORMULAS[name]
