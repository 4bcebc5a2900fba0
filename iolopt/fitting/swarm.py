"""Particle swarm optimisation. Without `rescale` it is the algorithm of Langenbucher and others (2023)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from iolopt.arrays import Floats
from iolopt.errors import InputError
from iolopt.fitting.box import move_of_the_free
from iolopt.fitting.problem import Problem, Solution, Stop, SwarmHistory
from iolopt.settings import Settings
from iolopt.settings.solvers import SwarmSettings

MOST_RECORDED = 10_000_000


@dataclass(frozen=True, eq=False)
class Swarm:
    positions: Floats
    velocities: Floats
    best_positions: Floats
    best_costs: Floats

    @property
    def leader(self) -> Floats:
        return self.best_positions[self.best_costs.argmin()]


def particle_swarm(problem: Problem, settings: Settings) -> Solution:
    if settings.pso.record_history and settings.pso.particles * settings.pso.max_iterations > MOST_RECORDED:
        raise InputError(
            f"To record the swarm, 'pso.particles' times 'pso.max_iterations' may be at most {MOST_RECORDED:,}."
        )
    rng = np.random.default_rng(settings.seed)
    positions = rng.uniform(problem.lower, problem.upper, (settings.pso.particles, len(problem.start)))
    return run_swarm(problem, settings.pso, positions, rng)


def run_swarm(problem: Problem, options: SwarmSettings, positions: Floats, rng: np.random.Generator) -> Solution:
    recorded: list[Swarm] = []
    costs: list[float] = []
    spreads: list[float] = []
    solution = None
    for iteration, swarm in enumerate(islice(fly(problem, options, positions, rng), options.max_iterations + 1)):
        if options.record_history:
            recorded.append(swarm)
        costs.append(float(swarm.best_costs.min()))
        spreads.append(float(swarm.positions.std(axis=0).max()))
        reason = _reason_to_stop(costs, spreads, options)
        if solution is None and (reason or iteration == options.max_iterations):
            evaluations = len(positions) * (iteration + 1)
            solution = Solution(swarm.leader, bool(reason), reason or Stop.ITERATION_LIMIT, iteration, evaluations)
            if not options.run_past_stop:
                break
    assert solution is not None
    return replace(solution, history=_history(recorded) if recorded else None)


def fly(problem: Problem, options: SwarmSettings, positions: Floats, rng: np.random.Generator) -> Iterator[Swarm]:
    """The swarm at the start, and then after each iteration."""
    to_round = problem.whitening if options.rescale else np.eye(len(problem.start))
    from_round = np.linalg.inv(to_round)
    fastest = options.initial_velocity * (problem.upper - problem.lower)
    velocities = rng.uniform(-fastest, fastest, positions.shape)
    positions, costs = problem.evaluate(positions)
    swarm = Swarm(positions, velocities, positions, costs)
    inertia = options.inertia
    while True:
        yield swarm
        r1, r2 = rng.random((2, *positions.shape))
        to_own_best = (swarm.best_positions - positions) @ to_round
        to_leader = (swarm.leader - positions) @ to_round
        velocities = inertia * velocities + (options.c1 * r1 * to_own_best + options.c2 * r2 * to_leader) @ from_round
        if options.rescale:
            velocities = _slide_along_walls(problem, positions, velocities)
        unbounded = positions + velocities
        inside = np.clip(unbounded, problem.lower, problem.upper)
        velocities = np.where(inside == unbounded, velocities, 0)
        positions, costs = problem.evaluate(inside)
        improved = costs < swarm.best_costs
        best_positions = np.where(improved[:, None], positions, swarm.best_positions)
        swarm = Swarm(positions, velocities, best_positions, np.minimum(costs, swarm.best_costs))
        inertia *= options.inertia_damping


def _slide_along_walls(problem: Problem, positions: Floats, velocities: Floats) -> Floats:
    """Stop at a wall, and let the other constants make up for it. Clipping one alone would leave the valley."""
    allowed = np.clip(velocities, problem.lower - positions, problem.upper - positions)
    stopped = allowed != velocities
    if not stopped.any():
        return velocities
    metric = problem.whitening @ problem.whitening.T
    return allowed + move_of_the_free(metric, velocities @ metric, allowed, stopped)


def _reason_to_stop(costs: list[float], spreads: list[float], options: SwarmSettings) -> Stop | None:
    window = options.stall_iterations
    if len(costs) <= window:
        return None
    if costs[-1 - window] - costs[-1] < options.objective_tolerance * costs[-1 - window]:
        return Stop.STALLED
    if max(spreads[-window:]) < options.spread_tolerance:
        return Stop.GATHERED
    return None


def _history(swarms: list[Swarm]) -> SwarmHistory:
    return SwarmHistory(
        np.array([swarm.positions for swarm in swarms]),
        np.array([swarm.velocities for swarm in swarms]),
        np.array([swarm.best_positions for swarm in swarms]),
        np.array([swarm.best_costs.min() for swarm in swarms]),
    )
