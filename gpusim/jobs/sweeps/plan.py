"""A sweep, checked and not yet run, and the spec from which any process can make its runs."""

import math
import reprlib
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpusim.files.snapshot import SavedRun
from gpusim.files.sources import Source, SourceReader, own_model, required_model
from gpusim.files.state_sources import GivenState
from gpusim.files.table import FORMULA_STARTS, plain_text
from gpusim.jobs.sweeps.varied import (
    POINT,
    Axes,
    Point,
    accepted_point,
    checked_axes,
    checked_points,
    points,
)
from gpusim.model.arrays import State, as_numbers
from gpusim.model.errors import GpusimError, about
from gpusim.model.fingerprint import fingerprint
from gpusim.model.model import Model, endless
from gpusim.model.params import known_keys, whole_number
from gpusim.model.preset import Preset
from gpusim.run.backend import checked_backend_name

RunValues: TypeAlias = dict[str, Any]  # the values of the varied parameters, and the seed
STEP = "step"  # the column of a sweep over time
OWN = " own"  # in the run of a listed point: its keywords, in place of the values that it shows
MAX_ROWS = 1_000_000
FINISHED = "finished"  # the column that is 1 where a run ended by itself, and 0 where it did not


@dataclass(frozen=True)
class OwnMeasure:
    function: Callable[[State], Any]
    columns: tuple[str, ...]
    digest: str  # a resumed sweep compares it, to notice a changed function

    @classmethod
    def tried(cls, function: object, preset: Preset, state: State, taken: Collection[str]) -> Self:
        """Call the function once on `state`, to learn its columns."""
        if not callable(function):
            raise GpusimError(f"measure should be a function, not {reprlib.repr(function)}")
        digest = fingerprint(function)
        columns, lowered = tuple(_called(function, preset, state)), [name.lower() for name in taken]
        for name in columns:
            if name.lower() in lowered:
                raise GpusimError(f"the table has a column {name!r} already; rename that measure")
            lowered.append(name.lower())
        return cls(function, columns, digest)

    def __call__(self, preset: Preset, state: State) -> dict[str, float]:
        found = _called(self.function, preset, state)
        if odd := found.keys() ^ set(self.columns):
            raise GpusimError(f"measure gives {min(odd)!r} only at times; if need be, give np.nan")
        return {name: found[name] for name in self.columns}


def _called(function: Callable[[State], Any], preset: Preset, state: State) -> dict[str, float]:
    copies = {name: values.copy() for name, values in state.items()}
    try:
        found = function(preset.model.for_users(preset.params, copies))
    except Exception as error:
        raise GpusimError(f"measure raised {type(error).__name__}: {error}") from error
    if not isinstance(found, Mapping) or not found:
        raise GpusimError(f"measure should return a dict of numbers, not {reprlib.repr(found)}")
    for name, value in found.items():
        is_plain = isinstance(name, str) and name == name.strip() and name.isprintable()
        if not (is_plain and name) or name.startswith(FORMULA_STARTS):
            raise GpusimError(f"measure gives the name {name!r}, which can't head a column")
        if as_numbers(name, value).shape:
            raise GpusimError(f"measure's {name} should be one number, such as a mean")
    return {name: float(value) for name, value in found.items()}


class Result(NamedTuple):
    run: RunValues
    measures: dict[str, float]  # one for each of `Plan.outcomes`
    device: str
    picture: NDArray[np.uint8] | None = None  # of its last step
    warning: str = ""  # from its model's watch


class Failure(NamedTuple):
    run: RunValues
    cause: str

    def __str__(self) -> str:
        return f"the run with {run_text(self.run)} failed: {self.cause}"


def cells_of(run: RunValues) -> RunValues:
    """The run's values that have a column in the table."""
    return {name: value for name, value in run.items() if name != OWN}


def run_text(run: RunValues) -> str:
    return ", ".join(f"{name}={plain_text(v)}" for name, v in cells_of(run).items() if name != STEP)


Outcome: TypeAlias = Result | Failure


class Pictures(NamedTuple):
    """Which runs draw their last step, and how large."""

    seed: int
    side: int  # pixels along the longer one


@dataclass(frozen=True)
class RunSpec:
    """What all runs of a sweep share.

    It carries a source file along, since a worker won't have it.
    """

    source: str
    file: bytes | None
    overrides: dict[str, Any]  # keywords of `Simulation`
    steps: int
    backend: str
    device: int | None
    model_is_source: bool = False
    pictures: Pictures | None = None
    first_step: int = 0
    every: int | None = None
    measure: OwnMeasure | None = None

    @cached_property
    def stops(self) -> list[int]:
        """The steps that get a row: the last, and with `every` the first and each multiple."""
        first, last = self.first_step, self.first_step + self.steps
        if self.every is None:
            return [last]
        return sorted({first, *range(first + -first % self.every, last, self.every), last})

    def keywords(self, run: RunValues) -> dict[str, Any]:
        """The keyword arguments of `Simulation` for that run."""
        return self.overrides | (run[OWN] | {"seed": run["seed"]} if OWN in run else run)

    @contextmanager
    def opened_source(self) -> Iterator[Source]:
        if self.file is None:
            yield self.overrides["model"] if self.model_is_source else self.source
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
    progress: SavedRun | None  # of a snapshot, from which every run goes on
    axes: Axes
    seeds: range
    spec: RunSpec
    points: list[Point] | None = None  # if they were listed, and the one axis numbers them

    @classmethod
    def make(
        cls,
        source: Source,
        vary: Mapping[str, Any] | Iterable[Mapping[str, Any]],
        *,
        steps: int,
        seeds: int = 1,
        seed: int | None = None,
        backend: str = "auto",
        device: int | None = None,
        state: GivenState = None,
        look: Mapping[str, Any] | None = None,
        model: Source | None = None,
        every: int | None = None,
        measure: object = None,
        params: Mapping[str, Any],
    ) -> Self:
        steps = whole_number("the number of steps", steps)
        seeds = whole_number("the number of seeds", seeds, least=1)
        backend = checked_backend_name(backend)
        # A user's code runs once here, and travels to the workers as a `Model`.
        own = own_model(source)
        source, model = own or source, own if model is None else required_model(model)
        reader = SourceReader(source, model)
        state = reader.read_state(state, params)  # here, since a worker won't have the file
        opened = partial(reader.open, state=state)
        preset, progress = opened(seed=seed, params=params, look=look)
        fixed = known_keys(params, preset.params.declared(), "parameter")
        all_seeds = range(preset.seed, preset.seed + seeds)
        axes, listed, first = _checked_vary(vary, preset, fixed, seeds, opened)
        name, file = _name_and_contents(source)
        spec = RunSpec(
            name,
            file,
            fixed | {"state": state, "look": look, "model": model},
            steps,
            backend,
            device,
            model_is_source=own is not None,
            first_step=progress.steps if progress else 0,
            every=_checked_every(every, steps, seeds * math.prod(map(len, axes.values()))),
        )
        plan = cls(preset, progress, axes, all_seeds, spec, listed)
        if measure is None:
            return plan
        sample = progress.state if progress else first.first_state()
        own_measure = OwnMeasure.tried(measure, first, sample, [*plan.columns, STEP])
        return replace(plan, spec=replace(spec, measure=own_measure))

    def with_params(self, params: Mapping[str, Any]) -> Self:
        """The same grid with further fixed parameters."""
        spec = replace(self.spec, overrides={**self.spec.overrides, **params})
        return replace(self, preset=self.preset.with_overrides(params=params), spec=spec)

    def with_pictures(self, side: int) -> Self:
        """The first seed of each point also draws its last step."""
        return replace(self, spec=replace(self.spec, pictures=Pictures(self.seeds[0], side)))

    @property
    def keys(self) -> Axes:
        """The columns that tell one row from another, with the values that each takes."""
        over_time = {} if self.spec.every is None else {STEP: self.spec.stops}
        return self.axes | {"seed": list(self.seeds)} | over_time

    @property
    def varied(self) -> list[str]:
        return [*self.axes, *(self.points[0].shown if self.points else ())]

    @property
    def outcomes(self) -> list[str]:
        """The columns that a run fills in."""
        model, own = self.preset.model, self.spec.measure
        columns = [column_of(name, self.varied) for name in model.measures]
        return (
            columns
            + [FINISHED] * (model.finished is not endless)
            + list(own.columns if own else ())
        )

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.varied, *self.keys, *self.outcomes]))

    def runs(self) -> list[RunValues]:
        runs = list(points(self.axes | {"seed": list(self.seeds)}))
        if self.points is None:
            return runs
        return [
            {
                POINT: number,
                **self.points[number].shown,
                "seed": seed,
                OWN: self.points[number].keywords,
            }
            for number, seed in map(dict.values, runs)
        ]

    def rows_of(self, run: RunValues) -> list[RunValues]:
        """The cells before the measures, in each of its rows."""
        cells = cells_of(run)
        return [cells | {STEP: step} for step in self.spec.stops] if self.spec.every else [cells]


def column_of(measure: str, varied: Collection[str]) -> str:
    """A user's model may give a parameter and a measure one name."""
    return f"measured_{measure}" if measure.lower() in map(str.lower, varied) else measure


def _checked_vary(
    vary: Mapping[str, Any] | Iterable[Mapping[str, Any]],
    base: Preset,
    fixed: dict[str, Any],
    seeds: int,
    opened: Callable[..., tuple[Preset, SavedRun | None]],
) -> tuple[Axes, list[Point] | None, Preset]:
    """The axes, the points if they were listed, and the preset of the first point."""

    def preset_of(**overrides: Any) -> Preset:
        return opened(seed=base.seed + seeds - 1, **overrides)[0]

    if not isinstance(vary, Mapping):
        listed = checked_points(vary, base, fixed, seeds, preset_of)
        params = dict(listed[0].keywords)
        state = {"state": params.pop("state")} if "state" in params else {}
        return {POINT: list(range(len(listed)))}, listed, opened(params=params, **state)[0]
    axes = checked_axes(base.params, vary, seeds)
    if both := [name for name in axes if name in fixed]:
        raise GpusimError(f"{both[0]} is both set and varied")
    # The source may refuse a value too: its arrays fix the count, and a snapshot its whole start.
    ends = [
        accepted_point(base.params, axes, name, values[end])
        for name, values in axes.items()
        for end in (0, -1)
    ]
    presets = [preset_of(params=fixed | end) for end in ends or [{}]]
    return axes, None, presets[0]


def _checked_every(every: int | None, steps: int, runs: int) -> int | None:
    if every is None:
        return None
    every = whole_number("every", every, least=1)
    if (rows := runs * (steps // every + 1)) > MAX_ROWS:
        raise GpusimError(f"{rows:,} rows are past the limit of {MAX_ROWS:,}; raise every")
    return every


def _name_and_contents(source: Source) -> tuple[str, bytes | None]:
    """A bundled preset and a user's model have no file to carry along."""
    if isinstance(source, Model):
        return source.name, None
    if not (path := Path(str(source))).suffix:
        return str(source), None
    with about(source):
        return path.name, path.read_bytes()
