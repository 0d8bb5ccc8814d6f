"""What an installation holds: the folders of bundled files, and its optional parts."""

from importlib.util import find_spec
from pathlib import Path

from gpusim.model.errors import GpusimError

_PACKAGE = Path(__file__).parent.parent
# A wheel holds them inside the package, and a checkout beside it.
_PARENT = _PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent

PRESETS = _PARENT / "presets"
SHADERS = _PARENT / "shaders"

LIBRARIES = {"plot": "matplotlib", "cluster": "distributed", "trajectory": "gsd"}


def require_extra(extra: str, purpose: str) -> None:
    """Refuse `purpose`, before any work is done, if that extra is not installed."""
    if find_spec(LIBRARIES[extra]) is None:
        raise GpusimError(
            f'{purpose} needs the {extra} extra; in gpusim\'s folder, run: pip install ".[{extra}]"'
        )
