"""A tree gravity step: beside REBOUND's, with both force errors, at ten times the size, merging."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import rebound

import gpusim
from benchmarks.gravity import in_rebound
from benchmarks.harness import Result, gpu_bytes, median_seconds, scaling, speedup, stepping
from gpusim.gpu.tree import DEFAULT_THETA
from gpusim.models.gravity.reference import pulls

COUNT, SAMPLES = 100_000, 2000
MERGE_RADIUS = 0.3
PEER_ANGLE = 0.7
PEER_NAME = f"REBOUND's tree at {PEER_ANGLE}, one thread"


def run() -> Iterator[Result]:
    yield force_errors()
    with plummer_sphere(COUNT) as sim:
        peer = in_rebound_tree(sim)
        ours, theirs = median_seconds(stepping(sim, 1), lambda: peer.steps(1), rounds=3)
        yield speedup("Tree step, Plummer sphere of 100,000", ours, PEER_NAME, theirs, target=1)
        with plummer_sphere(10 * COUNT) as large:
            times = median_seconds(stepping(sim, 1), stepping(large, 1))
            sizes = [gpu_bytes(sim), gpu_bytes(large)]
            yield scaling("Tree, 100,000 to 1,000,000", times, sizes, target=15)
    for merge_by in "position", "path":
        yield merging(merge_by)


def merging(merge_by: str) -> Result:
    with (
        plummer_sphere(COUNT) as plain,
        plummer_sphere(COUNT, merge_radius=MERGE_RADIUS, merge_by=merge_by) as sim,
    ):
        ours, without = median_seconds(stepping(sim, 1), stepping(plain, 1))
        absorbed = COUNT - len(sim.state["id"])
    return Result(
        f"Tree step with merging by {merge_by}, {COUNT:,} bodies",
        f"{ours * 1e3:.1f} ms; {absorbed:,} absorbed in {sim.steps} steps",
        f"without merging, {without * 1e3:.1f} ms",
        f"{ours / without:.2f} times the time; target under 2",
        ours < 2 * without,
    )


def force_errors() -> Result:
    """From rest, one leapfrog step gives each body a velocity of its acceleration times dt."""
    with plummer_sphere(COUNT) as sim:
        sim.set(state={"velocity": np.zeros((COUNT, 3))})
        peer, params, rows = in_rebound_tree(sim), sim.params, np.arange(SAMPLES)
        position, mass = (sim.state[name].astype(np.float64) for name in ("position", "mass"))
        field = np.concatenate([block.field for block in pulls(params, position, mass, rows)])
        sim.step()
        peer.steps(1)
        found = sim.state["velocity"][rows], [body.vxyz for body in peer.particles[:SAMPLES]]
    exact = params.g * params.dt * field
    errors = np.linalg.norm(np.array(found) - exact, axis=2) / np.linalg.norm(exact, axis=1)
    ours, theirs = np.percentile(errors, [50, 99], axis=1).T
    return Result(
        "Tree force error: median, 99th percentile",
        f"{ours[0]:.2%}, {ours[1]:.2%}",
        f"{PEER_NAME}, {theirs[0]:.2%}, {theirs[1]:.2%}",
        "targets 0.25% and 1.8%, and no more than REBOUND's",
        bool(np.all(ours <= np.minimum(theirs, [0.0025, 0.018]))),
    )


def plummer_sphere(count: int, **params: Any) -> gpusim.Simulation:
    """Unsoftened, which is the harder case for a tree."""
    settings = {"count": count, "solver": "tree", "theta": DEFAULT_THETA, "softening": 0}
    settings["integrator"] = "leapfrog"
    return gpusim.Simulation("gravity/cluster", backend="gpu", **settings, **params)


def in_rebound_tree(sim: gpusim.Simulation) -> rebound.Simulation:
    peer = in_rebound(sim)
    peer.root_size = 4 * float(np.abs(sim.state["position"]).max())
    peer.gravity, peer.opening_angle2 = "tree", PEER_ANGLE**2
    return peer
