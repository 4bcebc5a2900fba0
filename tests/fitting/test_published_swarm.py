"""The swarm against the steps of Langenbucher and others (2023), section 2.3, written as plain loops."""

from dataclasses import replace

import numpy as np
import pytest

from iolopt.calibration.fit import problem_for
from iolopt.fitting.swarm import particle_swarm
from iolopt.formulas import FORMULAS
from iolopt.simulation import Clinic
from validation.solvers import PAPER

PROBLEM = problem_for(FORMULAS["castrop"], Clinic().simulate(60, 1), PAPER)
LOWER, UPPER = np.array([0.25, -0.25, -0.25]), np.array([0.45, 0.25, 0.25])


def run(**changes):
    return particle_swarm(PROBLEM, replace(PAPER, pso=replace(PAPER.pso, record_history=True, **changes)))


def rms(position):
    return np.sqrt(np.mean(PROBLEM.errors(position) ** 2))


@pytest.mark.parametrize("damping", [1.0, 0.9])
def test_each_step_is_the_papers(damping):
    rng = np.random.default_rng(PAPER.seed)
    positions = rng.uniform(LOWER, UPPER, (100, 3))
    velocities = rng.uniform(-0.05 * (UPPER - LOWER), 0.05 * (UPPER - LOWER), (100, 3))
    own_best, inertia, walls = positions.copy(), 0.8, 0
    for _ in range(8):
        swarm_best = min(own_best, key=rms).copy()
        r1, r2 = rng.random((2, 100, 3))
        for i, j in np.ndindex(100, 3):
            velocities[i, j] = (
                inertia * velocities[i, j]
                + 0.1 * r1[i, j] * (own_best[i, j] - positions[i, j])
                + 0.1 * r2[i, j] * (swarm_best[j] - positions[i, j])
            )
            positions[i, j] += velocities[i, j]
            if not LOWER[j] <= positions[i, j] <= UPPER[j]:
                positions[i, j], velocities[i, j] = min(max(positions[i, j], LOWER[j]), UPPER[j]), 0
                walls += 1
        for i in range(100):
            if rms(positions[i]) < rms(own_best[i]):
                own_best[i] = positions[i]
        inertia *= damping

    history = run(inertia_damping=damping, max_iterations=8, objective_tolerance=0).history
    assert walls > 0
    assert history.positions[8] == pytest.approx(positions)
    assert history.velocities[8] == pytest.approx(velocities)
    assert history.best_positions[8] == pytest.approx(own_best)


def test_it_stops_at_the_first_five_iterations_without_gain():
    solution = run(run_past_stop=True)
    costs = solution.history.best_costs
    assert len(costs) == 101
    assert solution.iterations == 5 + np.flatnonzero((costs[:-5] - costs[5:]) / costs[:-5] < 1e-8)[0]
    assert solution.evaluations == 100 * (solution.iterations + 1)
    assert rms(solution.constants) == pytest.approx(costs[solution.iterations])


def test_it_stops_once_gathered_for_five_iterations():
    solution = run(objective_tolerance=0, max_iterations=1000)
    gathered = (solution.history.positions.std(axis=1) < 1e-4).all(axis=1)
    assert solution.stopped == "the swarm gathered"
    assert gathered[-6:].tolist() == [False, True, True, True, True, True]
