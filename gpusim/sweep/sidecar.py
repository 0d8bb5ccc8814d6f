"""The JSON file beside a sweep's table, which says how its rows were made."""

import hashlib
import json
from pathlib import Path
from typing import Any

from gpusim.errors import GpusimError
from gpusim.files.output import atomic_write
from gpusim.release import RELEASE
from gpusim.sweep.plan import Plan

FORMAT = 1
LARGEST_LISTED_ARRAY = 100_000  # values; a larger one is known by the digest alone


def sidecar_path(table: Path) -> Path:
    return table.with_suffix(".sweep.json")


def write_sidecar(path: Path, plan: Plan, devices: list[str]) -> None:
    with atomic_write(path) as file:
        file.write(f"{_text(plan, devices)}\n".encode())


def devices_so_far(path: Path, plan: Plan) -> list[str]:
    """The devices that the file lists, refusing a file that describes another sweep."""
    try:
        stored = json.loads(path.read_bytes())
        theirs, devices = _identity(stored), [str(device) for device in stored["devices"]]
    except FileNotFoundError:
        raise GpusimError(f"it exists, and no {path.name} says which sweep made it") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise GpusimError(f"{path.name}, which says which sweep made it, is damaged") from None
    for aspect, ours in _identity_of(plan).items():
        if theirs.get(aspect) != ours:
            raise GpusimError(f"it holds a different sweep, which differs in {aspect}")
    return devices


def signature(plan: Plan) -> str:
    """What a sweep writes into its plots, to know them again."""
    digest = hashlib.sha256(json.dumps(_identity_of(plan), sort_keys=True).encode())
    return f"gpusim sweep {digest.hexdigest()[:16]}"


def _text(plan: Plan, devices: list[str]) -> str:
    preset = plan.preset
    description = {
        "format": FORMAT,
        "release": RELEASE,
        "backend": plan.recipe.backend,
        "devices": devices,
        "source": plan.recipe.source,
        "first_step": plan.progress.steps if plan.progress else 0,
        "steps": plan.recipe.steps,
        "vary": plan.axes,
        "seeds": list(plan.seeds),
        "arrays_sha256": _digest(plan),
        "preset": {
            "model": preset.model.name,
            "title": preset.title,
            "description": preset.description,
            "seed": preset.seed,
            "params": dict(preset.params),
            "look": dict(preset.look),
            "state": {
                name: values.tolist()
                for name, values in preset.state.items()
                if values.size <= LARGEST_LISTED_ARRAY
            },
        },
    }
    lines = [f'  "{key}": {json.dumps(value)}' for key, value in description.items()]
    return "{\n" + ",\n".join(lines) + "\n}"


def _digest(plan: Plan) -> str:
    digest = hashlib.sha256()
    for name, values in sorted((plan.progress or plan.preset).state.items()):
        digest.update(f"{name}{values.shape}".encode())
        digest.update(values.tobytes())
    return digest.hexdigest()


def _identity_of(plan: Plan) -> dict[str, Any]:
    return _identity(json.loads(_text(plan, [])))


def _identity(description: dict[str, Any]) -> dict[str, Any]:
    """All that the rows depend on, under the words for it. The look and the title don't count."""
    preset = description["preset"]
    return {
        "the release of gpusim": (description["format"], description["release"]),
        "the model": preset["model"],
        "the varied values": description["vary"],
        "the seeds": description["seeds"],
        "the steps": (description["first_step"], description["steps"]),
        **preset["params"],
        "the starting arrays": description["arrays_sha256"],
        "the backend": description["backend"] == "cpu",
    }
