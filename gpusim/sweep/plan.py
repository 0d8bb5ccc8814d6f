"""A sweep, checked and not yet run, and the recipe from which any process can make its runs."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

from gpusim.backend import BACKENDS
from gpusim.errors import GpusimError, about, unknown
from gpusim.files.preset import Preset
from gpusim.files.snapshot import Progress
from gpusim.files.sources import Source, open_source
from gpusim.files.table import plain_text
from gpusim.params import known_keys, whole_number
from gpusim.simulation import Simulation
from gpusim.sweep.grid import Axes, accepted_point, checked_axes, points

Run: TypeAlias = dict[str, Any]  # the values of the varied parameters, and the seed


class Result(NamedTuple):
    run: Run
    measures: dict[str, float]
    device: str


class Failure(NamedTuple):
    run: Run
    cause: str

    def __str__(self) -> str:
        values = ", ".join(f"{name}={plain_text(value)}" for name, value in self.run.items())
        return f"the run with {values} failed: {self.cause}"


@dataclass(frozen=True)
class Recipe:
    """All that the runs share. It carries a source file along, since a worker won't have it."""

    source: str
    file: bytes | None
    overrides: dict[str, Any]  # keywords of `Simulation`
    steps: int
    backend: str
    device: int | None

    def carry_out(self, run: Run) -> Result | Failure:
        keywords = {"backend": self.backend, "device": self.device, **self.overrides, **run}
        try:
            with self._source() as source, Simulation(source, **keywords) as sim:
                sim.step(self.steps)
                return Result(run, sim.measure(), sim.backend.device_name)
        except GpusimError as error:
            return Failure(run, str(error))
        except MemoryError:
            return Failure(run, "out of memory")

    @contextmanager
    def _source(self) -> Iterator[Source]:
        if self.file is None:
            yield self.source
            return
        with about(f"a temporary copy of {self.source}"):
            folder = tempfile.TemporaryDirectory(prefix="gpusim-")
            copy = Path(folder.name, self.source)
            copy.write_bytes(self.file)
        with folder:
            yield copy


@dataclass(frozen=True)
class Plan:
    preset: Preset  # under the overrides, before anything is varied
    progress: Progress | None  # of a snapshot, from which every run goes on
    axes: Axes
    seeds: range
    recipe: Recipe

    @classmethod
    def make(
        cls,
        source: Source,
        vary: Mapping[str, Any],
        *,
        steps: int,
        seeds: int = 1,
        seed: int | None = None,
        backend: str = "auto",
        device: int | None = None,
        state: Mapping[str, Any] | None = None,
        look: Mapping[str, Any] | None = None,
        params: Mapping[str, Any],
    ) -> Self:
        steps = whole_number("the number of steps", steps)
        seeds = whole_number("the number of seeds", seeds, least=1)
        backend_name = str(backend).strip().lower()
        if backend_name not in BACKENDS:
            raise unknown("backend", backend, BACKENDS)
        preset, progress = open_source(source, seed=seed, params=params, look=look, state=state)
        fixed = known_keys(params, preset.params.declared(), "parameter")
        axes = checked_axes(preset.params, vary, seeds)
        if both := [name for name in axes if name in fixed]:
            raise GpusimError(f"{both[0]} is both set and varied")

        # The source has a say too: its arrays fix the count, and a snapshot its whole start.
        all_seeds = range(preset.seed, preset.seed + seeds)
        ends = [
            accepted_point(preset.params, axes, name, values[end])
            for name, values in axes.items()
            for end in (0, -1)
        ]
        for point in ends or [{}]:
            open_source(source, seed=all_seeds[-1], params=fixed | point, state=state)

        name, file = str(source), None
        if (path := Path(source)).suffix:
            with about(source):
                name, file = path.name, path.read_bytes()
        overrides = fixed | {"state": state}
        recipe = Recipe(name, file, overrides, steps, backend_name, device)
        return cls(preset, progress, axes, all_seeds, recipe)

    @property
    def keys(self) -> Axes:
        """The columns that tell one run from another, with the values that each takes."""
        return self.axes | {"seed": list(self.seeds)}

    @property
    def columns(self) -> list[str]:
        return [*self.axes, "seed", *self.preset.model.measures]

    def runs(self) -> list[Run]:
        return list(points(self.keys))
