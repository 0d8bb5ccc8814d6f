"""A PPS step beside a two-thread numba cell list, and at ten times the size."""

import math
from collections.abc import Iterator

import numba
import numpy as np

import gpusim
from benchmarks.harness import Result, gpu_bytes, median_seconds, scaling, speedup, stepping
from gpusim.models import pps_at_size as at_size

COUNT, SETTLE, STEPS = 100_000, 300, 20


@numba.njit(parallel=True, fastmath=True)
def peer_step(
    particles: np.ndarray, side: float, radius: float, alpha: float, beta: float, speed: float
) -> np.ndarray:
    """Rows x, y and heading, in float32. They stay in cell order, for a contiguous loop."""
    count, cells = particles.shape[1], int(side / radius)
    scale, length, half = np.float32(cells / side), np.float32(side), np.float32(side / 2)
    reach = np.float32(radius * radius)
    cell = np.empty(count, np.int32)
    for i in numba.prange(count):
        column = min(int(particles[0, i] * scale), cells - 1)
        cell[i] = min(int(particles[1, i] * scale), cells - 1) * cells + column
    start = np.zeros(cells * cells + 2, np.int32)
    for i in range(count):
        start[cell[i] + 2] += 1
    for index in range(2, len(start)):
        start[index] += start[index - 1]
    ordered = np.empty_like(particles)
    x, y, heading = ordered[0], ordered[1], ordered[2]
    for i in range(count):
        slot = start[cell[i] + 1]
        start[cell[i] + 1] += 1
        x[slot], y[slot], heading[slot] = particles[0, i], particles[1, i], particles[2, i]

    moved = np.empty_like(particles)
    for i in numba.prange(count):
        column, row = min(int(x[i] * scale), cells - 1), min(int(y[i] * scale), cells - 1)
        facing_x, facing_y = np.cos(heading[i]), np.sin(heading[i])
        at_edge = column == 0 or column == cells - 1
        neighbors = right = -1  # it will meet itself, on the right
        for near_row in range(row - 1, row + 2):
            first_cell = near_row % cells * cells
            for part in range(3 if at_edge else 1):
                low = first_cell + (column - 1 + part) % cells
                for j in range(
                    np.uint32(start[low]), np.uint32(start[low + (1 if at_edge else 3)])
                ):
                    dx, dy = x[j] - x[i], y[j] - y[i]
                    dx = dx - length if dx > half else dx + length if dx < -half else dx
                    dy = dy - length if dy > half else dy + length if dy < -half else dy
                    sensed = dx * dx + dy * dy < reach
                    neighbors += sensed
                    right += sensed & (facing_x * dy >= facing_y * dx)
        turned = heading[i] + alpha + beta * neighbors * np.sign(2 * right - neighbors)
        angle = np.float32(turned - math.tau * np.floor(turned / math.tau))
        new_x, new_y = x[i] + speed * np.cos(angle), y[i] + speed * np.sin(angle)
        moved[0, i] = new_x - side * np.floor(new_x / side)
        moved[1, i] = new_y - side * np.floor(new_y / side)
        moved[2, i] = angle
    return moved


def run() -> Iterator[Result]:
    numba.set_num_threads(2)
    sim = gpusim.Simulation("pps/paper", backend="gpu", **at_size(COUNT))
    sim.step(SETTLE)
    params, state = sim.params, sim.state
    rule = params.width, params.radius, *np.radians([params.alpha, params.beta]), params.speed
    particles = np.ascontiguousarray([*state["position"].T, state["heading"]])

    sim.step()
    ours, peers = np.sort(sim.state["heading"]), np.sort(peer_step(particles, *rule)[2])
    assert np.median(np.abs(ours - peers)) < 1e-3, "the peer follows another rule"

    def peer() -> None:
        nonlocal particles
        for _ in range(STEPS):
            particles = peer_step(particles, *rule)

    our_time, peer_time = median_seconds(stepping(sim, STEPS), peer)
    yield speedup("PPS step, 100,000", our_time / STEPS, "numba cell list", peer_time / STEPS, 1.2)

    large = gpusim.Simulation("pps/paper", backend="gpu", **at_size(10 * COUNT))
    large.step(SETTLE)
    sim.reset()
    sim.step(SETTLE)
    times = median_seconds(stepping(sim, STEPS), stepping(large, STEPS), rounds=3)
    yield scaling("PPS, 100,000 to 1,000,000", times, [gpu_bytes(sim), gpu_bytes(large)], 13)
