"""A sweep's runs on this machine, shared among its GPUs."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from threading import Event

from gpusim.gpu.context import devices_like
from gpusim.jobs.sweeps.plan import Outcome, RunSpec, RunValues
from gpusim.jobs.sweeps.runner import Runner
from gpusim.run.backend import Backend

POLL_SECONDS = 0.2  # on Windows, Ctrl-C doesn't end a wait


def on_this_machine(spec: RunSpec, runs: Sequence[RunValues]) -> Generator[Outcome, None, None]:
    """The outcomes, batch by batch. Each GPU has a thread, and an equal share of the runs."""
    indices, stopped = _device_indices(spec)[: len(runs)], Event()
    with spec.opened_source() as source:
        shares = [
            Runner(spec, source, index, stopped.is_set).batches(runs[n :: len(indices)])
            for n, index in enumerate(indices)
        ]
        if len(shares) == 1:
            for batch in shares[0]:
                yield from batch
            return
        with ThreadPoolExecutor(len(shares)) as threads:
            try:
                running = {threads.submit(_next_batch, share): share for share in shares}
                while running:
                    for done in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                        share = running.pop(done)
                        if outcomes := done.result():
                            yield from outcomes
                            running[threads.submit(_next_batch, share)] = share
            finally:
                stopped.set()


def batch_size(spec: RunSpec, run: RunValues) -> int:
    """How many runs like that one fill this machine's GPUs once."""
    indices = _device_indices(spec)
    with spec.opened_source() as source:
        return len(indices) * Runner(spec, source, indices[0]).batch_size(run)


def _next_batch(share: Iterator[list[Outcome]]) -> list[Outcome]:
    return next(share, [])


def _device_indices(spec: RunSpec) -> Sequence[int | None]:
    """Choose GPUs of one kind. Others round differently, and a row wouldn't replay."""
    gpu = Backend.choose(spec.backend, spec.device).gpu  # a missing device is one refusal, not many
    if gpu is None or spec.device is not None:
        return [spec.device]
    return devices_like(gpu) or [None]
