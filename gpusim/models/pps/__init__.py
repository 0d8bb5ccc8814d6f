"""The Primordial Particle System of Schmickl, Stefanec and Crailsheim (2016)."""

from gpusim.core.model import Model, Workload
from gpusim.models.pps import difference, gpu, params, picture, reference, tools

MODEL = Model(
    name="pps",
    hotkey=1,
    default_preset="cells",
    tour=("cells", "amoeba", "concentric-circles"),
    params=params.PpsParams,
    arrays=params.ARRAYS,
    measures=params.MEASURES,
    colorings=picture.COLORINGS,
    start=reference.start,
    validate_state=reference.validate_state,
    step=reference.step,
    measure=reference.measure,
    nudge=1e-3,
    gpu=gpu.PpsPasses,
    difference=difference.difference,
    picture=picture.picture,
    variants={"crowded": ("paper", {"count": 1500, "width": 12, "height": 12})},
    workloads=(
        Workload("pps", "pps/paper", (10_000, 100_000, 1_000_000, 16_000_000), params.at_size, 300),
    ),
    brush=tools.BRUSH,
    inspector=tools.INSPECTOR,
)
