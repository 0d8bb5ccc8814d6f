"""How the shared tests try these rules. `tests/models/pps/contract.py` has the keys."""

from types import SimpleNamespace

from gpusim.models import file_of

RADIUS = ("squared < reach * reach", "squared < 0.99 * reach * reach")
SINE = ("? direction(angle).y", "? 1.001 * direction(angle).y")
OFFSET = ("return offset_to(other,", "return 1.001 * offset_to(other,")
# These hold no table, so any number of species suits them.
PRESETS = {"vicsek": "paper", "school": "mill", "swarmalators": "active"}
PRESETS |= {"particle-lenia": "wheel", "clusters": "garden", "power-law": "rosette"}


def contract(name, params, live_change, wrong_shaders):
    return SimpleNamespace(
        SMALL=(f"{name}/{PRESETS[name]}", params),
        LIVE_CHANGES=[live_change, {"boundary": "open"}, {"radius": None}, {"boundary": "wrap"}],
        WRONG_SHADERS=wrong_shaders,
        COSTLY={"count": 100},
        # A line is named for such as a depth for a start that is flat.
        REFUSALS=[rf"{file_of(name).name}:\d+: ", "depth = .* at least"],
    )


CONTRACTS = {
    "vicsek": contract(
        "vicsek", {"count": 301, "width": 11.3, "height": 7}, {"noise": 1.1}, [RADIUS, SINE]
    ),
    "school": contract("school", {"count": 71}, {"aligning": 5}, [SINE, OFFSET]),
    "swarmalators": contract("swarmalators", {"count": 71}, {"K": 0.3}, [SINE, OFFSET]),
    "particle-lenia": contract("particle-lenia", {"count": 71}, {"mu_g": 0.5}, [OFFSET]),
    "clusters": contract(
        "clusters",
        {"count": 301, "width": 0.17, "height": 0.11},
        {"kept": 0.7},
        [OFFSET, ("row * bundle.z + column", "column * bundle.z + row")],
    ),
    "power-law": contract("power-law", {"count": 7, "dt": 0.001}, {"exponent": 2.1}, [OFFSET]),
}
