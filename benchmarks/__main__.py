import compileall
from pathlib import Path

import iolopt
from validation.page import run

STUDIES = ("ratios", "first_release", "memory", "million", "commands", "reading")

if __name__ == "__main__":
    compileall.compile_dir(Path(iolopt.__file__).parent, quiet=1)  # as an installed package is
    run("benchmarks", STUDIES, "speed.md")
