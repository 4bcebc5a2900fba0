"""The minimum of a quadratic within bounds, for a batch of small problems at once."""

import numpy as np

from iolopt.arrays import Bools, Floats


def bounded_minimum(hessian: Floats, pull: Floats, lower: Floats, upper: Floats) -> Floats:
    """Minimise x'Hx/2 − pull'x within a box that holds 0, by the active-set method."""
    step: Floats = np.linalg.solve(hessian, pull[..., None])[..., 0].astype(float, copy=False)
    if ((lower <= step) & (step <= upper)).all():
        return step
    rows = np.arange(len(pull))
    step, held = np.zeros_like(pull), np.zeros(pull.shape, dtype=bool)
    for _ in range(6 * pull.shape[1]):
        move = move_of_the_free(hessian, pull, step, held)
        room = np.where(move > 0, upper, lower) - step
        share = np.divide(room, move, out=np.full_like(move, np.inf), where=move != 0)
        blocker = share.argmin(axis=1)
        blocked = share[rows, blocker] < 1
        step += np.clip(share[rows, blocker], 0, 1)[:, None] * move
        held[rows[blocked], blocker[blocked]] = True

        inward = np.where(step - lower < upper - step, 1, -1) * (pull - np.vecdot(hessian, step[:, None]))
        inward = np.where(held & ~blocked[:, None], inward, 0)
        released = inward.max(axis=1) > 0
        held[rows[released], inward.argmax(axis=1)[released]] = False
        if not (blocked | released).any():
            break
    return step


def move_of_the_free(hessian: Floats, pull: Floats, x: Floats, held: Bools) -> Floats:
    """From x to the minimum of the same quadratic, with the held coordinates staying as they are."""
    system = np.where(held[:, :, None] | held[:, None, :], np.eye(pull.shape[1]), hessian)
    remaining = np.where(held, 0, pull - np.vecdot(hessian, x[:, None]))
    return np.linalg.solve(system, remaining[..., None])[..., 0].astype(float, copy=False)
