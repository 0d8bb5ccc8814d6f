"""The folders of files that come with gpusim."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds them inside the package, and a checkout beside it.
_PARENT = _PACKAGE if (_PACKAGE / "shaders").is_dir() else _PACKAGE.parent

PRESETS = _PARENT / "presets"
SHADERS = _PARENT / "shaders"
