"""A grid of parameters times seeds, with one row of measures for each run."""

import warnings
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from gpusim.backend import Backend
from gpusim.extras import require_extra
from gpusim.files.sources import Source
from gpusim.sweep.ledger import Ledger
from gpusim.sweep.plan import Failure, Plan, Recipe, Result, Run

_NOT_PARAMETERS = ("seed", "backend", "device", "state", "look")


def sweep(
    source: Source,
    vary: Mapping[str, Any],
    *,
    steps: int,
    seeds: int = 1,
    path: Source | None = None,
    scheduler: str | None = None,
    **params: Any,
) -> list[dict[str, Any]]:
    """Run every combination of `vary`, such as `{"alpha": [0, 90]}`, and measure its end.

    Each is run with `seeds` seeds, counting up from the source's. Further keywords are those of
    `Simulation`. Rows go to the CSV file `path` as they finish, and a second call does only what is
    missing there. `scheduler` is the address of a Dask cluster. A run that fails gives a warning
    and no row.
    """
    options = {name: params.pop(name) for name in _NOT_PARAMETERS if name in params}
    plan = Plan.make(source, vary, steps=steps, seeds=seeds, params=params, **options)
    ledger = Ledger(plan, None if path is None else Path(path))
    for outcome in complete(ledger, scheduler):
        if isinstance(outcome, Failure):
            warnings.warn(str(outcome), stacklevel=2)
    return ledger.rows()


def complete(ledger: Ledger, scheduler: str | None) -> Iterator[Result | Failure]:
    """Do the missing runs, and yield the outcome of each once it is entered."""
    if not (missing := ledger.missing()):
        return
    if scheduler is None:
        outcomes = _in_process(ledger.plan.recipe, missing)
    else:
        require_extra("cluster", "a sweep on a scheduler")
        from gpusim.sweep.cluster import on_cluster

        outcomes = on_cluster(scheduler, ledger.plan.recipe, missing)
    with closing(outcomes):
        for outcome in outcomes:
            if isinstance(outcome, Result):
                ledger.add(outcome)
            yield outcome
    for name in ledger.idle_axes():
        warnings.warn(
            f"all values of {name} gave the same measures; check that the source's arrays or "
            "pattern don't overrule it",
            stacklevel=3,
        )


def _in_process(recipe: Recipe, runs: list[Run]) -> Generator[Result | Failure, None, None]:
    Backend.choose(recipe.backend, recipe.device)  # a missing device is one refusal, not many
    yield from map(recipe.carry_out, runs)
