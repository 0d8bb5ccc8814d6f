"""A real-time GPU simulator and renderer for simple rules that make life-like structure."""

from gpusim.compare import compare
from gpusim.errors import GpusimError
from gpusim.files.sources import presets
from gpusim.record import frames, record
from gpusim.release import RELEASE
from gpusim.simulation import Simulation
from gpusim.sweep import sweep

__all__ = ["GpusimError", "Simulation", "compare", "frames", "presets", "record", "sweep"]
__version__ = RELEASE
