"""A state that the user gave, where it meets values that were meant for another."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from gpusim.model.arrays import Array, State
from gpusim.model.errors import GpusimError
from gpusim.model.params import known_keys
from gpusim.model.preset import Preset
from gpusim.model.text import counted
from gpusim.model.variation import SIDES

WORLDS_ACROSS = 3  # positions that span more than this many were not meant for this world


def chosen_params(
    preset: Preset, typed: Mapping[str, Any], *, source_too: bool = False
) -> frozenset[str]:
    """The parameters that were set with the state in mind: the user's, and maybe the source's."""
    declared = preset.params.declared()
    changed = {name for name, value in preset.params if value != declared[name].default}
    return frozenset(known_keys(typed, declared, "parameter")) | (changed if source_too else set())


def suited_params(preset: Preset, own: int | None, chosen: Collection[str]) -> dict[str, Any]:
    """The changes that a bundled preset needs for another start. A user's own file needs none."""
    return preset.suited_params(own, chosen) if preset.is_bundled else {}


def require_whole_particles(preset: Preset, held: State, given: State) -> None:
    """Refuse another number of rows that leaves out some of the arrays `held`.

    Nothing says which old value goes with which row. Only for new positions can a model draw the
    rest anew, and not if its particles have masses.
    """
    arrays = preset.model.particle_arrays
    rows, count = (next((len(s[n]) for n in arrays if n in s), 0) for s in (held, given))
    if rows and count not in (0, rows) and ("mass" in arrays or "position" not in given):
        refuse_missing(arrays, held.keys() - given.keys(), count, rows)


def refuse_missing(
    arrays: Mapping[str, Array], missing: Collection[str], count: int, rows: int
) -> None:
    """Refuse `count` rows in place of `rows`, if a step depends on any array that they lack."""
    if needed := [n for n, a in arrays.items() if n in missing and not (a.output or a.label)]:
        raise GpusimError(
            f"the state has {counted(count, 'row')} in place of {rows:,}, so it can't take over "
            f"the arrays that it leaves out: {', '.join(needed)}. Give them too, or use "
            "sim.remove(rows) and sim.add(...), which keep the other particles as they are"
        )


def require_right_scale(preset: Preset, state: State, chosen: Collection[str]) -> None:
    """Refuse a state that parameters which the user did not choose would make nonsense of."""
    found = _outgrown_sides(preset, state) | preset.model.out_of_scale(preset.params, state)
    causes = [
        f"{name} = {getattr(preset.params, name)} {cause}"
        for name, cause in found.items()
        if name not in chosen
    ]
    if causes:
        raise GpusimError(f"the given state needs parameters of its own: {'; '.join(causes)}")


def _outgrown_sides(preset: Preset, state: State) -> dict[str, str]:
    is_open = getattr(preset.params, "boundary", "open") == "open"
    if is_open or preset.model.digest or not len(state.get("position", ())):  # or the user's sides
        return {}
    return {
        side: f"is far less than the {span:.3g} that the positions span"
        for side, span in zip(SIDES, np.ptp(state["position"], axis=0), strict=False)
        if span > WORLDS_ACROSS * getattr(preset.params, side, np.inf)
    }
