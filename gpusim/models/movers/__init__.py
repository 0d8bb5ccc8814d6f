"""Attraction with short-range repulsion, after Shiffman's The Nature of Code."""

from gpusim.core.model import Model, Workload
from gpusim.models.movers import difference, gpu, params, picture, reference, tools
from gpusim.models.point_masses import bodies_from_ink

MODEL = Model(
    name="movers",
    hotkey=6,
    default_preset="mandala",
    tour=("mandala", "string-art", "sunflower"),
    params=params.MoversParams,
    arrays=params.ARRAYS,
    measures=params.MEASURES,
    colorings=picture.COLORINGS,
    start=reference.start,
    step=reference.step,
    measure=reference.measure,
    scalable_count=lambda values: 0,
    from_ink=bodies_from_ink,
    gpu=gpu.MoversPasses,
    difference=difference.difference,
    picture=picture.picture,
    workloads=(
        Workload(
            "movers",
            "movers/mandala",
            (4096, 16_384, 65_536, 262_144),
            lambda count: {"count": count, "rings": 64, "mover_mass": 60 / count},
            settle=1,
            unit="bodies",
        ),
    ),
    brush=tools.BRUSH,
    inspector=tools.INSPECTOR,
)
