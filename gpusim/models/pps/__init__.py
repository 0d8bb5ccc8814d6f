"""The Primordial Particle System of Schmickl, Stefanec and Crailsheim (2016)."""

from gpusim.model import Model, Workload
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
    admit=reference.admit,
    step=reference.step,
    measure=reference.measure,
    gpu=gpu.PpsStepper,
    difference=difference.difference,
    picture=picture.picture,
    workloads=(
        Workload("pps", "pps/paper", (10_000, 100_000, 1_000_000, 16_000_000), params.at_size, 300),
    ),
    brush=tools.BRUSH,
    inspector=tools.INSPECTOR,
)
