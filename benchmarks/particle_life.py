"""A Particle Life step beside a two-thread numba cell list, and at ten times the size."""

from collections.abc import Iterator

import numba
import numpy as np

import gpusim
from benchmarks.harness import Result, gpu_bytes, median_seconds, scaling, speedup, stepping
from gpusim.models import particle_life_at_size as at_size

SOURCE = "particle-life/serpents"
COUNT, SETTLE, STEPS = 50_000, 300, 10


@numba.njit(parallel=True, fastmath=True, error_model="numpy")
def peer_step(particles: np.ndarray, matrices: np.ndarray, side: float, kept: float) -> np.ndarray:
    """Rows x, y, vx, vy and species, in float32. They stay in cell order, and no pair branches."""
    count, cells = particles.shape[1], int(side / matrices[2].max())
    scale, length = np.float32(cells / side), np.float32(side)
    zero, two, nearest = np.float32(0), np.float32(2), np.float32(0.1)
    push = two * matrices[1] / (matrices[1] + two)
    slope = two * matrices[0] / np.maximum(matrices[2] - matrices[1], np.float32(1e-20))
    cell = np.empty(count, np.int32)
    for i in numba.prange(count):
        column = min(int(particles[0, i] * scale), cells - 1)
        cell[i] = min(int(particles[1, i] * scale), cells - 1) * cells + column
    start = np.zeros(cells * cells + 2, np.int32)
    for i in range(count):
        start[cell[i] + 2] += 1
    start = np.cumsum(start)
    ordered, species = np.empty_like(particles), np.empty(count, np.uint32)
    for i in range(count):
        slot = start[cell[i] + 1]
        start[cell[i] + 1] += 1
        for row in range(5):
            ordered[row, slot] = particles[row, i]
        species[slot] = particles[4, i]

    x, y, moved = ordered[0], ordered[1], np.empty_like(particles)
    for i in numba.prange(count):
        column, row = min(int(x[i] * scale), cells - 1), min(int(y[i] * scale), cells - 1)
        at_edge, own = column == 0 or column == cells - 1, species[i]
        vx, vy = ordered[2, i], ordered[3, i]
        for near_row in range(row - 1, row + 2):
            from_y = y[i] - length * np.float32(near_row // cells)
            for part in range(3 if at_edge else 1):
                from_x = x[i] - length * np.float32((column - 1 + part) // cells)
                first = near_row % cells * cells + (column - 1 + part) % cells
                last = first + (1 if at_edge else 3)
                for j in range(np.uint32(start[first]), np.uint32(start[last])):
                    dx, dy, other = x[j] - from_x, y[j] - from_y, species[j]
                    r = np.sqrt(dx * dx + dy * dy)
                    low, high = matrices[1, own, other], matrices[2, own, other]
                    inner = push[own, other] * (r - low)
                    outer = slope[own, other] * min(r - low, high - r)
                    pull = (inner if r <= low else outer) / (r * (r + two) if r <= low else r)
                    pull = zero if (r > high) | (r < nearest) else pull
                    vx += pull * dx
                    vy += pull * dy
        new_x, new_y = x[i] + vx, y[i] + vy
        moved[0, i] = new_x - length * np.floor(new_x / length)
        moved[1, i] = new_y - length * np.floor(new_y / length)
        moved[2, i], moved[3, i], moved[4, i] = kept * vx, kept * vy, ordered[4, i]
    return moved


def clustered(count: int) -> gpusim.Simulation:
    sim = gpusim.Simulation(SOURCE, backend="gpu", **at_size(count))
    sim.step(SETTLE)
    return sim


def run() -> Iterator[Result]:
    numba.set_num_threads(2)
    settled = clustered(COUNT)
    sim, state = settled.copy(), settled.state
    rule = (
        np.array([state[name] for name in ("attraction", "min_radius", "max_radius")]),
        sim.params.width,
        1 - sim.params.friction,
    )
    rows = [*state["position"].T, *state["velocity"].T, state["species"]]
    particles = np.ascontiguousarray(rows, np.float32)

    probe = sim.copy()
    probe.step()
    ours, peers = np.sort(probe.state["velocity"][:, 0]), np.sort(peer_step(particles, *rule)[2])
    assert np.median(np.abs(ours - peers)) < 1e-5, "the peer follows another rule"

    def peer() -> None:
        nonlocal particles
        for _ in range(STEPS):
            particles = peer_step(particles, *rule)

    our_time, peer_time = median_seconds(stepping(sim, STEPS), peer)
    work = "Particle Life step, 50,000 in clusters"
    yield speedup(work, our_time / STEPS, "numba cell list", peer_time / STEPS, 1.2)

    large = clustered(10 * COUNT)
    times = median_seconds(stepping(settled, STEPS), stepping(large, STEPS), rounds=3)
    sizes = [gpu_bytes(settled), gpu_bytes(large)]
    yield scaling("Particle Life, 50,000 to 500,000", times, sizes, 13)
