"""A grid of parameters times seeds, with one row of measures for each run."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, nullcontext
from typing import Any

from gpusim.files.output import exclusive, file_path
from gpusim.files.sources import FilePath, Source
from gpusim.jobs.sweeps.plan import FINISHED, Failure, Outcome, Plan, Result, RunValues, run_text
from gpusim.jobs.sweeps.results import SweepResults
from gpusim.jobs.sweeps.runner import on_this_machine
from gpusim.model.arrays import State
from gpusim.model.errors import warn
from gpusim.model.installation import require_extra

_NOT_PARAMETERS = ("seed", "backend", "device", "state", "look", "model")


def sweep(
    source: Source,
    vary: Mapping[str, Any] | Iterable[Mapping[str, Any]],
    *,
    steps: int,
    seeds: int = 1,
    path: FilePath | None = None,
    scheduler: Any = None,
    every: int | None = None,
    measure: Callable[[State], Mapping[str, Any]] | None = None,
    **params: Any,
) -> list[dict[str, Any]]:
    """Run every combination of `vary`, such as `{"alpha": [0, 90]}`, and measure its end.

    `vary` may also be a list of dicts, a point each, which may hold `state`. Each point is run with
    `seeds` seeds, counting up from the source's. `every` gives a row at each multiple of it, and
    `measure(state)` further columns. Other keywords are those of `Simulation`.

    Runs step in batches, and each gives the bits that it gives alone. Rows go to the CSV file
    `path` batch by batch, and a second call does only what is missing there. `scheduler` is a Dask
    client or its scheduler's address. A run that fails gives a warning and no further row.
    """
    options = {name: params.pop(name) for name in _NOT_PARAMETERS if name in params}
    plan = Plan.make(
        source,
        vary,
        steps=steps,
        seeds=seeds,
        every=every,
        measure=measure,
        params=params,
        **options,
    )
    table = None if path is None else file_path(path)
    with nullcontext() if table is None else exclusive(table):
        results = SweepResults(plan, table)
        for outcome in complete(results, scheduler):
            if isinstance(outcome, Failure):
                warn(str(outcome))
    return results.rows()


def complete(results: SweepResults, scheduler: Any) -> Iterator[Outcome]:
    """Do the missing runs, and yield the outcome of each once it is entered."""
    if missing := results.missing():
        yield from _run(results, missing, scheduler)
    ended, growing = results.count_finished(True), results.count_finished(False)
    if ended and growing:
        warn(
            f"growth had ended in {ended:,} of the runs and not in {growing:,}, so their measures "
            f"describe different stages; see the column {FINISHED}, or allow more steps"
        )


def _run(results: SweepResults, missing: list[RunValues], scheduler: Any) -> Iterator[Outcome]:
    if scheduler is None:
        outcomes = on_this_machine(results.plan.spec, missing)
    else:
        require_extra("cluster", "a sweep on a scheduler")
        from gpusim.jobs.sweeps.cluster import on_cluster

        outcomes = on_cluster(scheduler, results.plan.spec, missing)
    warnings: dict[str, str] = {}  # by run
    with closing(outcomes):
        for outcome in outcomes:
            if isinstance(outcome, Result):
                results.add(outcome)
                if outcome.warning:
                    warnings.setdefault(run_text(outcome.run), outcome.warning)
            yield outcome
    if warnings:
        run, warning = next(iter(warnings.items()))
        others = f" and {len(warnings) - 1:,} more" if len(warnings) > 1 else ""
        warn(f"in the run with {run}{others}: {warning}")
    for name in results.ineffective_axes():
        warn(
            f"all values of {name} gave the same measures; check that the source's arrays or "
            "pattern don't overrule it"
        )
