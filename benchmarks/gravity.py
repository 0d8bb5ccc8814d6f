"""The direct sum beside REBOUND's: its speed, and where 100 bodies end up."""

from collections.abc import Iterator

import numpy as np
import rebound

import gpusim
from benchmarks.harness import Result, median_seconds, speedup, stepping


def run() -> Iterator[Result]:
    yield all_pairs()
    yield few_bodies()
    for dtype, limit in ("float64", 1e-10), ("float32", 1e-3):
        yield agreement(dtype, limit)


def all_pairs() -> Result:
    with gpusim.Simulation("gravity/cluster", backend="gpu", count=16_384) as sim:
        peer = in_rebound(sim)
        ours, theirs = median_seconds(stepping(sim, 1), lambda: peer.steps(1), rounds=3)
    return speedup("All pairs, 16,384 bodies", ours, "REBOUND's direct sum", theirs, target=6)


def few_bodies() -> Result:
    with gpusim.Simulation("gravity/figure-eight", backend="gpu", dtype="float32") as sim:
        (seconds,) = median_seconds(stepping(sim, 10_000))
        period = 10_000 / sim.look.steps_per_frame / 60
    return Result(
        "Figure-eight, a period of 10,000 steps",
        f"{seconds * 1e3:.1f} ms",
        f"its time on screen, {period:.1f} s",
        f"{seconds / period:.1%} of that; target under 10%",
        seconds < 0.1 * period,
    )


def agreement(dtype: str, limit: float) -> Result:
    """Both take the same leapfrog steps, for about one crossing of the cluster."""
    settings = {"count": 100, "softening": 5.0, "dt": 0.01, "dtype": dtype}
    with gpusim.Simulation("gravity/cluster", backend="gpu", **settings) as sim:
        peer = in_rebound(sim)
        sim.step(1000)
        peer.steps(1000)
        theirs = np.array([body.xyz for body in peer.particles])
        apart = np.abs(sim.state["position"] - theirs).max() / sim.params.radius
    return Result(
        f"100 softened bodies after 1,000 steps, {dtype}",
        f"at most {apart:.1e} radii apart",
        "REBOUND's leapfrog",
        f"target under {limit:g}",
        bool(apart < limit),
    )


def in_rebound(sim: gpusim.Simulation) -> rebound.Simulation:
    peer, state = rebound.Simulation(), sim.state
    peer.G, peer.dt, peer.softening = sim.params.g, sim.params.dt, sim.params.softening
    peer.integrator = "leapfrog"
    rows = np.column_stack([state["mass"], state["position"], state["velocity"]])
    for row in rows.tolist():
        peer.add(**dict(zip(("m", "x", "y", "z", "vx", "vy", "vz"), row, strict=True)))
    return peer
