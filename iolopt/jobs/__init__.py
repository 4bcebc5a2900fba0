"""The Python API: one module for each command. To add one, list it here, and write its document and its CLI file."""

from typing import NamedTuple

# Settings other than those for reading, which every job takes.
FITTING = ("formulas", "castrop", "objective", "bounds", "fixed", "solver", "pso", "trf", "interior_point", "seed")
IN_USE = ("current", "used_before", "made_with", "calculators", "advice")
GROUPING = ("group_by", "pool", "keep_gross_errors")
STUDY = (*FITTING, *IN_USE, *GROUPING, "level", "predictions")


class Job(NamedTuple):
    """Its function, its module and its views' modules all have the command's name."""

    command: str
    report: str | None = None  # the name of the class that it returns
    groups_in: str = "results"  # the report's field that lists the groups
    fits: bool = True  # a job that fits nothing has no figures, and leaves results/latest alone
    # What it takes from a configuration, which is written for `optimise` and past surgeries. Options always count.
    alarms: tuple[str, ...] = ("excluded", "stale", "new-lens")
    passes_over: tuple[str, ...] = ()
    in_api: bool = True  # Python takes only what it is given, and has no use for iolopt.yaml
    has_clinic: bool = False  # among its formulas
    takes: tuple[str, ...] = (*STUDY, "cluster")
    section: str | None = None  # of the configuration, whose keys are keywords too

    @property
    def name(self) -> str:
        return self.command.replace("-", "_")


JOBS = {
    job.command: job
    for job in (
        Job("init", fits=False, in_api=False),
        Job("optimise", "Optimisation", alarms=("change", "drift", "excluded", "stale", "new-lens")),
        Job("adopt", fits=False, in_api=False),
        Job("check", "Check", "groups", fits=False, takes=(*GROUPING, "formulas", "predictions", "calculators")),
        Job(
            "audit",
            "Audit",
            alarms=("excluded", "stale"),
            takes=(*FITTING[1:], *IN_USE, "level", "predictions"),
            section="audit",
        ),
        Job("bootstrap", "Bootstrap", section="bootstrap"),
        Job("compare", "Comparison", has_clinic=True, section="compare"),
        Job("elp-ml", "Learning", has_clinic=True, takes=STUDY, section="elp"),
        Job(
            "predict",
            "Predictions",
            "constants",
            fits=False,
            alarms=("excluded", "new-lens"),
            passes_over=("since", "until", "exclude"),
            has_clinic=True,
            takes=("formulas", "castrop", "current", "advice", "level", "pool", "keep_gross_errors"),
        ),
        Job("sample", fits=False),
    )
}
