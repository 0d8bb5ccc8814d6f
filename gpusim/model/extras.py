"""The optional parts of an installation."""

from importlib.util import find_spec

from gpusim.model.errors import GpusimError

LIBRARIES = {"plot": "matplotlib", "cluster": "distributed", "trajectory": "gsd"}


def require_extra(extra: str, purpose: str) -> None:
    """Refuse `purpose`, before any work is done, if that extra is not installed."""
    if find_spec(LIBRARIES[extra]) is None:
        raise GpusimError(
            f'{purpose} needs the {extra} extra; in gpusim\'s folder, run: pip install ".[{extra}]"'
        )
