import json
import os
import subprocess
import sys

import pandas as pd
import pytest

from tests.support import ROOT, clinic_frame, saved

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs fork and two cores"
)
SHARING = """
import json, os, time
from iolopt.audience import command_line
from iolopt.cores import in_two_processes
first, marker = os.getpid(), lambda: None
def work(item):
    time.sleep(0.001)
    if {fails} and os.getpid() != first:
        os._exit(9)
    return item**2, os.getpid(), marker
with command_line():
    squares, workers, markers = zip(*in_two_processes(work, range(600), shared=[marker]))
print(json.dumps([squares, len(set(workers)), all(one is marker for one in markers)]))
"""


def output_of(*arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, check=True, **options)
    return json.loads(done.stdout)


@pytest.mark.parametrize(("fails", "workers"), [(False, 2), (True, 1)])
def test_shared_work_comes_back_in_order_even_if_the_copy_dies(fails, workers):
    assert output_of("-c", SHARING.format(fails=fails)) == [[item**2 for item in range(600)], workers, True]


def test_learning_on_one_core_gives_what_two_do():
    lenses = [clinic_frame(60, seed).assign(lens=name).drop(columns="patient") for seed, name in enumerate("PQR")]
    command = ["-m", "iolopt", "elp-ml", saved(pd.concat(lenses)), "-f", "srkt", "-f", "clinic", "--json"]
    one_core = {min(os.sched_getaffinity(0))}
    two = output_of(*command)
    assert all(result["arms"] for result in two["results"] if result["formula"] == "srkt")
    assert output_of(*command, preexec_fn=lambda: os.sched_setaffinity(0, one_core)) == two
