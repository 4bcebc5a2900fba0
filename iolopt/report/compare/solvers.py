"""The comparison of solvers: a verdict, the paper's Table 2 for each formula, and the numbers."""

from collections.abc import Sequence

from iolopt.fitting.objectives import OBJECTIVES
from iolopt.fitting.solve import OPTIMUM_TOLERANCE
from iolopt.jobs.compare.results import Comparison, SolverComparison, SolverResult
from iolopt.jobs.compare.solvers import OBJECTIVE_TOLERANCE
from iolopt.report.compare.numbers import Layout, table_of_rows
from iolopt.report.document import Block, Column, Paragraph, Table, show
from iolopt.wording.phrases import constants_text, counted, formula_title, group_title, listed

TITLES = {"pso": "Particle swarm", "trf": "Trust region", "interior-point": "Interior point"}
MOST_TABLES = 10


def solver_answer(run: Comparison) -> list[Block]:
    objective = OBJECTIVES[run.settings.objective]
    if objective.smooth:
        meaning = f"A solver reaches the optimum when every constant is within {OPTIMUM_TOLERANCE:g} of it."
    else:
        meaning = (
            f"The objective {objective.name} has no gradient, so only the swarm can run. It reaches the optimum when "
            f"it is within {OBJECTIVE_TOLERANCE:g} D of the best value that any search found."
        )
    shown = run.solvers[:MOST_TABLES]
    rest = [Paragraph("The other fits are in solvers.csv.")] if len(run.solvers) > len(shown) else []
    tables = [_table(comparison, objective.name) for comparison in shown]
    return [*_verdicts(run.solvers), Paragraph(meaning), *tables, *rest]


def solver_numbers(comparisons: Sequence[SolverComparison]) -> list[Table]:
    runs, history = [], []
    for comparison in comparisons:
        leading = group_title(comparison.group), formula_title(comparison.formula)
        for run in comparison.runs:
            counts = run.iterations, run.evaluations, run.gradient_evaluations
            outcome = run.stopped, run.objective, constants_text(comparison.formula, run.constants)
            share = comparison.share_of_seeds if run.solver == "pso" else None
            runs.append((*leading, run.solver, *counts, *outcome, _yes(run.reached_optimum), share, run.seconds))
        scatter = comparison.history.positions.std(axis=1).tolist()
        for iteration, (cost, spreads) in enumerate(zip(comparison.history.best_costs.tolist(), scatter, strict=True)):
            history += [(*leading, iteration, cost, *both) for both in zip(comparison.optimum, spreads, strict=True)]
    fit: Layout = {"group": None, "formula": None}
    work: Layout = {"solver": None, "iterations": "d", "evaluations": "d", "gradient_evaluations": "d"}
    end: Layout = {"stopped": None, "objective": ".6f", "constants": None, "reached_optimum": None}
    steps: Layout = {"iteration": "d", "objective": ".6f", "constant": None, "scatter": ".6f"}
    return [
        table_of_rows("Solvers", "solvers", fit | work | end | {"share_of_seeds": ".0%", "seconds": ".4f"}, runs),
        table_of_rows("The swarm by iteration", "swarm", fit | steps, history),
    ]


def _verdicts(comparisons: Sequence[SolverComparison]) -> list[Paragraph]:
    troubles = []
    for comparison in comparisons:
        short = [TITLES[run.solver].lower() for run in comparison.runs if not run.reached_optimum]
        if short or comparison.share_of_seeds < 1:
            missed = f"{listed(short)} stopped short of the optimum. " if short else ""
            troubles.append(Paragraph(f"{_subject(comparison)}: {missed}{_seeds(comparison)}", attention=True))
    if troubles:
        return troubles
    seeds = counted(comparisons[0].seeds, "seed")
    text = f"Every solver that ran reached the optimum of each fit, and the swarm did so on all of {seeds}."
    return [Paragraph(text, headline=True)]


def _table(comparison: SolverComparison, objective: str) -> Table:
    def cells(run: SolverResult) -> dict[str, str]:
        return {
            "Iterations": str(run.iterations),
            "Function evaluations": str(run.evaluations),
            "Gradient evaluations": str(run.gradient_evaluations),
            f"Final {OBJECTIVES[objective].minimised(len(run.constants))} (D)": show(run.objective, ".6f"),
            **{name: show(value, ".4f") for name, value in run.constants.items()},
            "At the optimum": _yes(run.reached_optimum),
            "Time (s)": f"{run.seconds:.3f}",
        }

    columns = [
        Column("figure", "", list(cells(comparison.runs[0]))),
        *(Column(run.solver, TITLES[run.solver], list(cells(run).values()), "s") for run in comparison.runs),
    ]
    reasons = listed(f"{TITLES[run.solver].lower()} ({run.stopped})" for run in comparison.runs)
    note = f"Reasons for stopping: {reasons}. {_seeds(comparison)}"
    return Table(f"{_subject(comparison)} ({counted(comparison.eyes, 'eye')})", columns, note)


def _subject(comparison: SolverComparison) -> str:
    return f"{formula_title(comparison.formula)}, {group_title(comparison.group)}"


def _seeds(comparison: SolverComparison) -> str:
    return f"The swarm reached the optimum on {comparison.share_of_seeds:.0%} of {counted(comparison.seeds, 'seed')}."


def _yes(truth: bool) -> str:
    return "yes" if truth else "no"
