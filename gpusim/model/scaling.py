"""A world of more or fewer particles, at the same density."""

from typing import Any

SIDES = "width", "height", "depth"


def same_density(params: Any, factor: float) -> dict[str, Any]:
    """The changes to `count` and the sides. Without sides, or with all pairs, the world stays."""
    sides = {side: length for side in SIDES if (length := getattr(params, side, 0))}
    stays = getattr(params, "radius", 0) is None and getattr(params, "boundary", "") == "open"
    stretch = 1 if stays or not sides else factor ** (1 / len(sides))
    changes = {side: _rounded(length * stretch, type(length)) for side, length in sides.items()}
    if "count" in params.declared():
        changes["count"] = max(round(params.count * factor), 1)
    return changes


def _rounded(length: float, kind: type) -> float:
    return max(round(length), 1) if kind is int else float(f"{length:.6g}")
