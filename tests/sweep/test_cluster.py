"""On a scheduler and workers that these tests start, all on the loopback address."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import distributed
import pytest

import gpusim
from gpusim.errors import RunError
from gpusim.sweep import cluster as sweep_cluster
from tests.experiments import (
    FLYAWAY,
    SET_SMALL,
    SMALL,
    line_count,
    python_process,
    read_numbers,
    wait_until,
)

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
QUIET = {"DASK_LOGGING__DISTRIBUTED": "critical"}
LONG_SWEEP = {"source": "pps/paper", "vary": {"beta": range(30)}, "steps": 100, **SMALL}


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        contact = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    @contextmanager
    def client(self):
        with distributed.Client(self.address, set_as_default=False) as client:
            yield client

    def add_workers(self, count, **environment):
        """They run in a folder of their own, so no relative path of the test's leads anywhere."""
        arguments = "worker", self.address, "--nthreads", 1, "--no-nanny"
        with self.client() as client:
            total = len(client.nthreads()) + count
            workers = [self._start(*arguments, **environment) for _ in range(count)]
            client.wait_for_workers(total, timeout=60)
        return workers

    def _start(self, *arguments, **environment):
        process = python_process(
            "dask", *arguments, *LOOPBACK, cwd=self._folder, **QUIET, **environment
        )
        return self._stack.enter_context(process)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        started = Cluster(tmp_path_factory.mktemp("cluster"), stack)
        started.add_workers(2)
        yield started


@pytest.fixture
def empty_cluster(tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("cluster"), stack)


@cache
def rows_in_process():
    return gpusim.sweep(**LONG_SWEEP)


def by_beta(rows):
    return sorted(rows, key=lambda row: row["beta"])


def test_two_workers_give_the_same_rows_as_this_process(cluster, tmp_path):
    rows = gpusim.sweep(**LONG_SWEEP, path=tmp_path / "out.csv", scheduler=cluster.address)
    assert rows == by_beta(read_numbers(tmp_path / "out.csv")) == rows_in_process()
    with cluster.client() as client:
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(counts) == 2 and min(counts.values()) > 0


@pytest.mark.parametrize("name", ["mein Versuch é.toml", "past.npz"])
def test_workers_need_no_copy_of_the_source(cluster, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    sim = gpusim.Simulation("particle-life/balanced", count=50, seed=4)
    sim.step(5)
    sim.save(name)
    vary = {"friction": [0.1, 0.2]} | ({"max_radius_range": [(9, 50)]} if "toml" in name else {})
    rows = gpusim.sweep(name, vary, steps=5, scheduler=cluster.address)
    assert len(rows) == 2 and rows == gpusim.sweep(name, vary, steps=5)


def test_failed_run_on_a_worker_is_reported(cluster, cli):
    Path("flyaway.toml").write_text(FLYAWAY)
    grid = "--vary", "dt=1e6,1e-9", "--steps", 3
    failed = cli("sweep", "flyaway.toml", *grid, "-o", "out.csv", "--scheduler", cluster.address)
    assert failed.status == 1 and "1 of 2 runs failed" in failed.err
    assert [row["dt"] for row in read_numbers("out.csv")] == [1e-9]


def test_worker_killed_midway_loses_no_row(cluster, tmp_path):
    path, (doomed,) = tmp_path / "out.csv", cluster.add_workers(1)
    with ThreadPoolExecutor() as pool:
        sweep = pool.submit(gpusim.sweep, **LONG_SWEEP, path=path, scheduler=cluster.address)
        wait_until(lambda: line_count(path) > 3)
        doomed.kill()
        assert line_count(path) < 25
        rows = sweep.result(timeout=60)
    assert rows == by_beta(read_numbers(path)) == rows_in_process()


def test_cluster_of_another_release_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(sweep_cluster, "RELEASE", "0.1")
    with pytest.raises(gpusim.GpusimError, match=r"cannot run this sweep.*comes from 0\.1"):
        gpusim.sweep(**LONG_SWEEP, scheduler=cluster.address)


def test_sweep_waits_for_a_worker_and_keeps_its_rows_if_the_scheduler_dies(empty_cluster, tmp_path):
    path, address = tmp_path / "out.csv", empty_cluster.address
    with ThreadPoolExecutor() as pool, pytest.warns(UserWarning, match="no workers") as notes:
        sweep = pool.submit(gpusim.sweep, **LONG_SWEEP, path=path, scheduler=address)
        wait_until(lambda: len(notes))
        empty_cluster.add_workers(1)
        wait_until(lambda: line_count(path) > 2)
        empty_cluster.scheduler.kill()
        with pytest.raises(RunError, match="stopped answering"):
            sweep.result(timeout=60)
    assert gpusim.sweep(**LONG_SWEEP, path=path) == rows_in_process()


def test_worker_without_gpusim_is_named(empty_cluster, tmp_path):
    (tmp_path / "gpusim.py").write_text("raise ImportError('no gpusim here')")
    empty_cluster.add_workers(1, PYTHONPATH=str(tmp_path))
    with pytest.raises(gpusim.GpusimError, match=r"the worker tcp.*no gpusim here"):
        gpusim.sweep(**LONG_SWEEP, scheduler=empty_cluster.address)


def test_worker_takes_its_device_from_its_environment(empty_cluster):
    empty_cluster.add_workers(1, GPUSIM_DEVICE="99")
    with pytest.raises(gpusim.GpusimError, match=r"the worker tcp.*no device 99"):
        gpusim.sweep(**LONG_SWEEP, device=0, scheduler=empty_cluster.address)


@pytest.mark.parametrize("listens", [True, False])
def test_scheduler_that_does_not_answer_is_a_clear_error(cli, monkeypatch, listens):
    monkeypatch.setattr(sweep_cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if listens:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        grid = "pps/paper", *SET_SMALL, "--vary", "beta=1", "--steps", 1, "-o", "out.csv"
        refused = cli("sweep", *grid, "--scheduler", address)
        misspelled = cli("sweep", *grid, "--scheduler", address.replace("tcp", "tpc"))
    assert refused.status == 2 and f"no Dask scheduler answered at {address}" in refused.err
    assert misspelled.status == 2 and "not a scheduler's address" in misspelled.err
    assert "Traceback" not in refused.err + misspelled.err and not list(Path().iterdir())
