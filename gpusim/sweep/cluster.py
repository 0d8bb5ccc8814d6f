"""A sweep's runs on a Dask cluster. Each worker process keeps one OpenGL context."""

import asyncio
import os
import queue
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import distributed

from gpusim.backend import Backend
from gpusim.errors import GpusimError, RunError
from gpusim.release import RELEASE
from gpusim.sweep.plan import Failure, Recipe, Result, Run

CONNECT_SECONDS = 4
POLL_SECONDS = 1
QUEUED_PER_THREAD = 3  # enough that no worker waits, and few, since each carries the source
DEVICE_VARIABLE = "GPUSIM_DEVICE"


def on_cluster(
    address: str, recipe: Recipe, runs: Iterable[Run]
) -> Generator[Result | Failure, None, None]:
    """The outcomes as they finish. Dask gives a dead worker's runs to the others."""
    with _connect(address) as client:
        _check_scheduler(client, address)
        submitted: dict[Any, Run] = {}
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        waiting = deque(runs)
        for threads in _thread_counts(client, address, recipe):
            while waiting and len(submitted) < QUEUED_PER_THREAD * threads:
                run = waiting.popleft()
                future = client.submit(_gpusim_run, recipe, run, RELEASE, pure=False)
                future.add_done_callback(finished.put)
                submitted[future] = run
            if not submitted and not waiting:
                return
            try:
                future = finished.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
            yield _outcome(future, submitted.pop(future), address)


def _connect(address: str) -> Any:
    if not isinstance(address, str) or not address.strip():
        raise GpusimError(f"a scheduler's address looks like tcp://HOST:8786, not {address!r}")
    try:
        with ThreadPoolExecutor() as pool:  # in a notebook, this thread's event loop is taken
            pool.submit(asyncio.run, _greet(address.strip())).result()
        return distributed.Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, MemoryError):  # another kind of server's reply reads as a huge length
        raise GpusimError(
            f"no Dask scheduler answered at {address} within {CONNECT_SECONDS} s; "
            "give the address that `dask scheduler` prints"
        ) from None
    except (ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise GpusimError(f"{address} is not a scheduler's address: {error}") from None


async def _greet(address: str) -> None:
    """Dask's own timeout leaves out the handshake, so a silent port would hold it forever."""
    security = distributed.Security().get_connection_args("client")
    async with asyncio.timeout(CONNECT_SECONDS):
        connection = await distributed.connect(address, **security)
        await connection.close()


def _check_scheduler(client: Any, address: str) -> None:
    try:
        client.run_on_scheduler(_check_release, RELEASE)
    except Exception as error:  # Dask passes on a failed import as a plain Exception
        raise GpusimError(f"the scheduler at {address} cannot run this sweep: {error}") from None


def _thread_counts(client: Any, address: str, recipe: Recipe) -> Iterator[int]:
    """How many threads the cluster has, each time it is asked. Checks the workers that join."""
    bare = replace(recipe, file=None, overrides={})
    known: dict[str, int] | None = None
    while True:
        try:
            threads = client.nthreads()
            new = [worker for worker in threads if worker not in (known or {})]
            answers = {}
            if new:
                answers = client.run(_open_backend, bare, RELEASE, workers=new, on_error="return")
        except (OSError, AttributeError, RuntimeError):  # a client without a scheduler raises these
            raise _lost(address) from None
        for worker, error in answers.items():
            if error is not None and not isinstance(error, OSError):  # one that died is no harm
                raise GpusimError(f"the worker {worker} cannot run this sweep: {error}")
        if not threads and known != {}:
            warnings.warn(f"{address} has no workers; waiting for one", stacklevel=1)
        known = threads
        yield sum(threads.values())


def _outcome(future: Any, run: Run, address: str) -> Result | Failure:
    try:
        return future.result()
    except distributed.CancelledError:
        raise _lost(address) from None
    except distributed.KilledWorker:
        return Failure(run, "each worker that tried it died")
    except Exception as error:  # whatever went wrong over there, the other runs go on
        return Failure(run, f"{type(error).__name__}: {error}")


def _lost(address: str) -> RunError:
    return RunError(f"the scheduler at {address} stopped answering; the finished rows are kept")


def _gpusim_run(recipe: Recipe, run: Run, release: str) -> Result | Failure:
    """Dask's dashboard shows this name."""
    return _for_this_worker(recipe, release).carry_out(run)


def _open_backend(recipe: Recipe, release: str) -> None:
    Backend.choose(recipe.backend, _for_this_worker(recipe, release).device)


def _check_release(release: str) -> None:
    if release != RELEASE:
        raise GpusimError(f"it has gpusim {RELEASE}, and the sweep comes from {release}")


def _for_this_worker(recipe: Recipe, release: str) -> Recipe:
    _check_release(release)
    index = os.environ.get(DEVICE_VARIABLE, "").strip()
    if index and not index.isdecimal():
        raise GpusimError(
            f"{DEVICE_VARIABLE} is {index!r}; it should be an index from gpusim doctor"
        )
    return replace(recipe, device=int(index)) if index else recipe
