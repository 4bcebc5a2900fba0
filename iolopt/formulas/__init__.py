"""The published formulas. To add one, write its file and list it here."""

from iolopt.errors import InputError, suggestion
from iolopt.formulas.castrop import CASTROP
from iolopt.formulas.cooke import with_cooke_length
from iolopt.formulas.formula import LensFormula
from iolopt.formulas.haigis import HAIGIS, HAIGIS_A0
from iolopt.formulas.hofferq import HOFFER_Q
from iolopt.formulas.holladay1 import HOLLADAY_1
from iolopt.formulas.srkt import SRKT
from iolopt.formulas.t2 import T2

DEFAULT_FORMULAS = (SRKT, HOFFER_Q, HOLLADAY_1, HAIGIS, CASTROP)
ON_REQUEST = (HAIGIS_A0, T2, with_cooke_length(HOLLADAY_1), with_cooke_length(HOFFER_Q))
FORMULAS = {formula.name: formula for formula in (*DEFAULT_FORMULAS, *ON_REQUEST)}
CLINIC = "clinic"  # a clinic's own formula, which has no constants


def formula_named(name: str) -> LensFormula:
    if name == CLINIC:
        raise InputError(f"The formula '{CLINIC}' has no constants. It is for elp-ml, predict and compare.")
    if name not in FORMULAS:
        raise InputError(f"There is no formula '{name}'. {suggestion(name, FORMULAS)}")
    return FORMULAS[name]
