from validation.page import run

STUDIES = (
    "formulas",
    "solvers",
    "screening",
    "intervals",
    "advice",
    "following",
    "alarms",
    "paired_tests",
    "learning",
    "papers",
)

if __name__ == "__main__":
    run("validation", STUDIES, "validation.md")
