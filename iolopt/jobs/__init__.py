"""The Python API: one module for each command. To add one, list it here, and write its document and its CLI file."""

from typing import NamedTuple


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

    @property
    def name(self) -> str:
        return self.command.replace("-", "_")


JOBS = {
    job.command: job
    for job in (
        Job("init", fits=False, in_api=False),
        Job("optimise", "Optimisation", alarms=("change", "drift", "excluded", "stale", "new-lens")),
        Job("adopt", fits=False, in_api=False),
        Job("check", "Check", "groups", fits=False),
        Job("audit", "Audit", alarms=("excluded", "stale")),
        Job("bootstrap", "Bootstrap"),
        Job("compare", "Comparison"),
        Job("elp-ml", "Learning", has_clinic=True),
        Job(
            "predict",
            "Predictions",
            "constants",
            fits=False,
            alarms=("excluded", "new-lens"),
            passes_over=("since", "until", "exclude"),
            has_clinic=True,
        ),
        Job("sample", fits=False),
    )
}
