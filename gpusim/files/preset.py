"""A preset: a model, its parameters, a seed, a look and perhaps starting arrays, all checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from gpusim.arrays import State, arrays_that_fit, axis_lengths, checked_arrays
from gpusim.errors import GpusimError, about, unknown
from gpusim.look import Look
from gpusim.model import Model
from gpusim.models import MODELS
from gpusim.params import Params, known_keys, param

KEYS = dict.fromkeys(["model", "title", "description", "seed", "params", "look", "state"])
PARTICLES = "count"  # the axis along which a running state may grow and shrink

_HOMES_OUTSIDE_PARAMS = {
    **{name: f"to the look: under [look], or as look.{name}" for name in Look.declared()},
    **dict.fromkeys(("title", "description"), "at the top of a preset, above [params]"),
    "seed": "at the top of a preset, or in Simulation(seed=...) or reset(seed)",
}
_HOMES = _HOMES_OUTSIDE_PARAMS | {
    name: "under [params]" for model in MODELS.values() for name in model.params.declared()
}


class Heading(Params):
    title: str = param("", "Shown in the tour and in lists")
    description: str = param("", "One or two sentences on what to watch for")
    seed: int = param(1, "Fixes the start and every random choice", 0, 2**63 - 1)


@dataclass(frozen=True, eq=False)
class Preset:
    name: str
    model: Model[Any]
    params: Any
    look: Look
    title: str = ""
    description: str = ""
    seed: int = 1
    state: State = field(default_factory=dict)  # given arrays of step 0

    @classmethod
    def from_document(cls, name: str, document: Mapping[str, Any]) -> Self:
        """From the keys and values of a preset file."""
        keys = known_keys(document, KEYS, "key", _HOMES)
        if "model" not in keys:
            raise GpusimError('it names no model; add a line such as model = "pps"')
        model = MODELS.get(str(keys["model"]).strip().lower().replace("_", "-"))
        if model is None:
            raise unknown("model", keys["model"], MODELS)
        heading = Heading.parse({key: keys[key] for key in Heading.declared() if key in keys})
        bare = cls(name, model, model.params(), Look(color_by=model.colorings[0]), **dict(heading))
        return bare.changed(
            params=keys.get("params"), look=keys.get("look"), state=keys.get("state")
        )

    def changed(
        self,
        *,
        seed: int | None = None,
        params: Mapping[str, Any] | None = None,
        look: Mapping[str, Any] | None = None,
        state: Mapping[str, Any] | None = None,
    ) -> Self:
        """A checked copy. New arrays set their sizes, and displace old ones of other sizes."""
        arrays, declared = self.model.arrays, self.model.params.declared()
        changes = known_keys(
            {} if params is None else params, declared, "parameter", _HOMES_OUTSIDE_PARAMS
        )
        given = checked_arrays(arrays, {} if state is None else state)
        start = arrays_that_fit(arrays, self.state, axis_lengths(arrays, given)) | given
        sizes = {axis: n for axis, n in axis_lengths(arrays, start).items() if axis in declared}
        new_params = self.params.changed(sizes | changes)
        for axis, length in sizes.items():
            if getattr(new_params, axis) != length:
                raise GpusimError(
                    f"{axis} = {getattr(new_params, axis)} disagrees with the starting arrays "
                    f"({', '.join(start)}), which make it {length}"
                )
        return replace(
            self,
            seed=self.seed if seed is None else Heading.parse({"seed": seed}).seed,
            params=new_params,
            look=self.look if look is None else self._changed_look(look),
            state=start,
        )

    def edited(
        self, params: Mapping[str, Any], look: Mapping[str, Any] | None, edits: State
    ) -> Self:
        """The preset of a run that is edited part-way.

        Particles come and go without touching it. Tables belong to the rule, so it keeps them,
        and a table or board of another size makes a new start.
        """
        arrays = self.model.arrays
        resized = any(
            axis != PARTICLES and getattr(self.params, axis, length) != length
            for axis, length in axis_lengths(arrays, edits).items()
        )
        kept = {name: values for name, values in edits.items() if resized or arrays[name].table}
        return self.changed(params=params, look=look, state=kept)

    def merged(self, state: State, edits: State) -> State:
        """`state` under `edits`. Arrays that no longer fit start as the model says."""
        arrays = self.model.arrays
        lengths = axis_lengths(arrays, edits)
        whole = checked_arrays(arrays, arrays_that_fit(arrays, state, lengths)) | edits
        if len(whole) < len(arrays):
            sizes = {axis: n for axis, n in lengths.items() if axis in self.params.declared()}
            random = np.random.default_rng(self.seed)
            whole = self.model.start(self.params.changed(sizes), random, whole) | whole
        return self.model.admit(self.params, whole)

    def _changed_look(self, changes: Mapping[str, Any]) -> Look:
        with about("look"):
            look = self.look.changed(dict(changes) if isinstance(changes, Look) else changes)
            coloring = look.color_by.lower() or self.model.colorings[0]
            if coloring not in self.model.colorings:
                raise unknown("color_by", look.color_by, self.model.colorings)
        return look.model_copy(update={"color_by": coloring, "palette": look.palette.lower()})

    def starts_unlike(self, other: "Preset") -> list[str]:
        """The parameters of the start in which the two differ."""
        return [
            name
            for name, declaration in self.params.declared().items()
            if declaration.restarts and getattr(self.params, name) != getattr(other.params, name)
        ]

    def first_state(self) -> State:
        """Every array of step 0."""
        generated = self.model.start(self.params, np.random.default_rng(self.seed), self.state)
        return self.model.admit(self.params, generated | self.state)
