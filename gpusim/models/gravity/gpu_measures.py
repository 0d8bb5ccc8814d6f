"""Gravity's measures on the GPU. Only the potential is ever computed in single precision."""

from collections.abc import Sequence

import numpy as np

from gpusim.gpu.all_pairs import AllPairs
from gpusim.gpu.reduce import Reduce
from gpusim.gpu.store import Store
from gpusim.gpu.tree import Tree
from gpusim.model.work import Work
from gpusim.models.gravity.params import GravityParams
from gpusim.models.gravity.scales import SINGLE_LENGTHS, SINGLE_SMALLEST


def fits_single(store: Store, rules: Sequence[GravityParams]) -> list[bool]:
    """Tell for each world whether float32 keeps every term m / r. An overflow shows in the sum."""
    extremes = Reduce(store, "gravity/extremes", "float32").run().read(len(rules))
    return list(map(_fits_single, rules, extremes.tolist()))


def _fits_single(params: GravityParams, extremes: list[float]) -> bool:
    farthest, inverse_coordinate, inverse_mass, _ = extremes
    reach, (shortest, longest) = max(farthest, params.softening), SINGLE_LENGTHS
    # Coordinates above 1e-12 differ by 1e-19 or more, whose square float32 still holds.
    nearest = params.softening or 1e-3 / max(inverse_coordinate, 1)
    return (
        shortest < nearest
        and reach < longest
        and inverse_mass * max(reach, 1) < 1 / SINGLE_SMALLEST
    )


def measures(
    store: Store, rules: Sequence[GravityParams], tree: Tree | None = None
) -> Work[list[dict[str, float]]]:
    """The potential comes from `tree`, or else from all pairs in the store's precision."""
    dtype = store.buffers["bodies"].dtype
    field = store.scratch("field", dtype.name, store.capacity, 4)
    values = store.per_world([{"softening_squared": own.softening**2, "g": own.g} for own in rules])
    if tree is None:
        yield from AllPairs(store, "gravity/field", POTENTIAL=True).run(field, **values)
    else:
        yield from tree.run(field)
    totals = (
        Reduce(store, "gravity/totals", "float64", ANGULAR=angular, DOUBLE=dtype == np.float64)
        .run(field=field, **values)
        .read(len(rules))
        for angular in (False, True)
    )
    with np.errstate(all="ignore"):  # among many worlds, some may have blown up
        return [
            {
                "bodies": len(rows),
                "energy": kinetic + potential,
                "momentum": float(np.linalg.norm(momentum)),
                "angular_momentum": float(np.linalg.norm(angular)),
                "kinetic": kinetic,
                "potential": potential,
            }
            for rows, (*momentum, kinetic), (*angular, potential) in zip(
                store.world_rows, *totals, strict=True
            )
        ]
