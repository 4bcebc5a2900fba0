"""T2. Sheard, Smith and Cooke, J Cataract Refract Surg 2010;36:1829.

It is SRK/T with a corneal height that is linear in the uncorrected length (mm) and in K (D).
"""

from dataclasses import replace

from iolopt.eyes import Eyes
from iolopt.formulas.formula import Position
from iolopt.formulas.srkt import SRKT, position_for_height


def position(eyes: Eyes) -> Position:
    return position_for_height(-10.32566272 + 0.326300537 * eyes.al + 0.135332269 * eyes.k)


T2 = replace(SRKT, name="t2", title="T2", position=position, caveat=None)
