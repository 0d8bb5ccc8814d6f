"""What the tests of runs, sweeps and plots share."""

import csv
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

SMALL = {"count": 120, "width": 30, "height": 30}
SET_SMALL = [word for name, value in SMALL.items() for word in ("--set", f"{name}={value}")]
ROOT = Path(__file__).parent.parent

# With a time step of 1e6, the second body passes 1e36, where a run counts as blown up.
FLYAWAY = """
model = "gravity"
[params]
keep_centered = false
merge_radius = 0
dt = 1e-9
[state]
position = [[0, 0], [1, 0]]
velocity = [[0, 0], [1e31, 0]]
mass = [1, 1]
"""


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def read_numbers(path):
    return [{name: float(cell) for name, cell in row.items()} for row in read_rows(path)]


def line_count(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0


@contextmanager
def python_process(*arguments, cwd, **environment):
    """`python -m ...` on this checkout, which is killed at the end if it still runs."""
    with subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
