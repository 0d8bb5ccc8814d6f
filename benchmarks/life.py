"""A Life soup beside Golly's `bgolly`, and at ten times the size."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gpusim
from benchmarks.harness import Result, gpu_bytes, median_seconds, scaling, speedup, stepping
from gpusim.models.life.params import at_size

CELLS, GENERATIONS = 2048**2, 500


def bgolly(path: Path, generations: int, *options: str) -> str:
    """Runs QuickLife, Golly's fastest algorithm on a soup, and returns what it prints."""
    command = ["bgolly", "-a", "QuickLife", "-m", str(generations), *options, str(path)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def run() -> Iterator[Result]:
    sim = gpusim.Simulation("life/soup", backend="gpu", **at_size(CELLS))
    with tempfile.TemporaryDirectory() as folder:
        torus, plane = Path(folder, "torus.rle"), Path(folder, "plane.rle")
        sim.save(torus)
        sim.step(20)
        population = f"20: {sim.measure()['population']:,.0f}"
        assert bgolly(torus, 20).splitlines()[-1] == population, "the peer follows another rule"

        # Golly is much faster without edges, so it gets both. Its time to load is taken off.
        plane.write_text(torus.read_text().replace(f":T{sim.params.width},{sim.params.height}", ""))
        ours, on_torus, on_plane, loading = median_seconds(
            stepping(sim, GENERATIONS),
            lambda: bgolly(torus, GENERATIONS, "-q", "-q"),
            lambda: bgolly(plane, GENERATIONS, "-q", "-q"),
            lambda: bgolly(plane, 0, "-q", "-q"),
            rounds=3,
        )
    work = f"Life, 2048 x 2048 soup, {GENERATIONS} generations"
    yield speedup(work, ours, "bgolly on the same torus", on_torus - loading, 4)
    yield speedup(work, ours, "bgolly on an endless plane", on_plane - loading, 4)

    large = gpusim.Simulation("life/soup", backend="gpu", **at_size(10 * CELLS))
    times = median_seconds(stepping(sim, 50), stepping(large, 50))
    yield scaling("Life, 4 to 42 million cells", times, [gpu_bytes(sim), gpu_bytes(large)], 13)
