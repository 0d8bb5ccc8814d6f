"""N bodies under Newtonian gravity, after Wilensky's NetLogo N-Bodies (1998)."""

from gpusim.model import Model, Workload
from gpusim.models.gravity import difference, gpu, params, picture, reference, starts, tools

MODEL = Model(
    name="gravity",
    hotkey=2,
    default_preset="galaxy",
    tour=("galaxy", "figure-eight", "collision", "binary"),
    params=params.GravityParams,
    arrays=params.ARRAYS,
    measures=params.MEASURES,
    colorings=picture.COLORINGS,
    start=starts.start,
    admit=reference.admit,
    step=reference.step,
    measure=reference.measure,
    gpu=gpu.GravityStepper,
    difference=difference.difference,
    picture=picture.picture,
    workloads=(
        Workload(
            "gravity, direct",
            "gravity/cluster",
            (4096, 16_384, 65_536, 262_144),
            lambda count: {"count": count},
            settle=1,
            unit="bodies",
        ),
        Workload(
            "gravity, tree",
            "gravity/cluster",
            (10_000, 100_000, 1_000_000, 4_000_000),
            lambda count: {"count": count, "solver": "tree"},
            settle=1,
            unit="bodies",
        ),
    ),
    brush=tools.BRUSH,
    inspector=tools.INSPECTOR,
)
