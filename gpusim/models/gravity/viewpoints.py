"""The view from a body, or from the center of mass."""

import re

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.interaction import Viewpoints
from gpusim.model.names import names_of
from gpusim.models.gravity.params import GravityParams

CENTER_OF_MASS = "center of mass"
MOTION = "position", "velocity"
MAX_LISTED = 50


def origin(params: GravityParams, state: State, viewpoint: str) -> State:
    """Find a viewpoint's motion, from a name, an id as in `3` or `body 3`, or the center."""
    if _plain(viewpoint) == CENTER_OF_MASS:
        return center_of_mass(state)
    rows = np.flatnonzero(np.isin(state["id"], _ids(params, viewpoint)))
    return {name: state[name][rows[0]].astype(np.float64) for name in MOTION if len(rows)}


def center_of_mass(state: State) -> State:
    mass = state["mass"].astype(np.float64)
    return {name: mass @ state[name] / mass.sum() for name in MOTION if mass.any()}


def of_row(params: GravityParams, state: State, row: int) -> str:
    """A body goes by its name, unless that could mean something else too."""
    body = int(state["id"][row])
    name = params.name_of(body)
    is_clear = _ids(params, name) == [body] and _plain(name) != CENTER_OF_MASS
    return name if is_clear else f"body {body}"


def _ids(params: GravityParams, viewpoint: str) -> list[int]:
    wanted = _plain(viewpoint)
    if number := re.fullmatch(r"(?:body )?([0-9]{1,10})", wanted):
        return [int(number[1])]
    return [body for body, name in enumerate(names_of(params)) if _plain(name) == wanted]


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


VIEWPOINTS = Viewpoints(
    lambda params: [CENTER_OF_MASS, *filter(None, names_of(params)[:MAX_LISTED])], of_row, origin
)
