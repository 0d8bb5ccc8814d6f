"""Well-known patterns of Conway's rule, for the brush."""

from functools import cache

from gpusim.model.edits import Stamp
from gpusim.models.life.rle import Rle

PATTERNS = {
    "block": "2o$2o!",
    "beehive": "b2o$o2bo$b2o!",
    "blinker": "3o!",
    "pulsar": (
        "2b3o3b3o2$o4bobo4bo$o4bobo4bo$o4bobo4bo$2b3o3b3o2$"
        "2b3o3b3o$o4bobo4bo$o4bobo4bo$o4bobo4bo2$2b3o3b3o!"
    ),
    "pentadecathlon": "2bo4bo$2ob4ob2o$2bo4bo!",
    "glider": "bo$2bo$3o!",
    "lightweight spaceship": "o2bo$4bo$o3bo$b4o!",
    "glider gun": (
        "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$"
        "10bo5bo7bo$11bo3bo$12b2o!"
    ),
    "eater": "2o$obo$2bo$2b2o!",
    "R-pentomino": "b2o$2o$bo!",
    "acorn": "bo$3bo$2o2b3o!",
}


@cache
def stamps() -> dict[str, Stamp]:
    return {name: Rle.split(rle).pattern().board().astype(bool) for name, rle in PATTERNS.items()}
