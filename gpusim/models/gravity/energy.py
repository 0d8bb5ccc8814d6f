"""When the energy of a run says that its orbits are wrong, and what to do about it."""

from gpusim.model.model import Conservation, Measures
from gpusim.models.gravity.params import MAX_ADAPTIVE_BODIES, GravityParams

NEAR_ZERO = 0.1  # share of the energy's two parts that stands in for a total that nearly cancels


def error(first: Measures, now: Measures) -> float:
    scale = abs(first["energy"]) or first["kinetic"] - first["potential"]
    return abs(now["energy"] - first["energy"]) / scale if scale else 0.0


def has_drifted(params: GravityParams, first: Measures, now: Measures) -> bool:
    scale = max(abs(first["energy"]), NEAR_ZERO * (first["kinetic"] - first["potential"]))
    return 0 < params.energy_tolerance * scale < abs(now["energy"] - first["energy"])


def explanation(params: GravityParams, first: Measures, now: Measures) -> str:
    is_fixed = not params.is_adaptive(int(now["bodies"]))
    remedies = {
        'set integrator = "adaptive"': is_fixed and now["bodies"] <= MAX_ADAPTIVE_BODIES,
        "lower dt": is_fixed,
        "lower theta": is_fixed and params.solver == "tree",
        "raise softening": True,
        "set energy_tolerance = 0 to go on regardless": params.integrator == "auto",
    }
    return (
        f"the energy has gone from {first['energy']:.4g} to {now['energy']:.4g}, though gravity "
        f"conserves it, so the orbits are wrong; {', or '.join(filter(remedies.get, remedies))}"
    )


CONSERVATION = Conservation(
    "energy_error",
    error,
    applies=lambda first, now: first["bodies"] == now["bodies"],  # a merger loses energy
    has_drifted=has_drifted,
    explanation=explanation,
    stops=lambda params: params.integrator == "auto",  # who names one takes it as it is
)
