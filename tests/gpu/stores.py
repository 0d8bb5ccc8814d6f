import numpy as np

from gpusim.gpu.records import Record
from gpusim.gpu.store import Store
from gpusim.model.arrays import Array


def store_of(device, bodies, dtype="f4"):
    """Holds rows of four numbers as `bodies`."""
    arrays = {"position": Array(("count", 4), np.float64, "")}
    layout = {"bodies": Record(position=f"4{dtype}")}
    return Store(device, arrays, [layout], [{"position": np.reshape(bodies, (-1, 4))}])
