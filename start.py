"""Run gpusim from a fresh clone, in an environment of its own (`.venv`).

python start.py [ARGUMENTS]        as `gpusim ARGUMENTS`; with none, the window
python start.py test [ARGUMENTS]   the tests, as `pytest ARGUMENTS`
python start.py lint               ruff, mypy and the import rules
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])


def install(extras: str) -> None:
    """Does nothing if these extras were installed from today's `pyproject.toml`."""
    recipe = (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT) + extras.encode()
    receipt = ENVIRONMENT / f"installed-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if receipt.exists():
        return
    print(f"Installing gpusim into {ENVIRONMENT}; this happens once.", file=sys.stderr)
    if not any(PROGRAMS.glob("pip*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
    # Git on Windows may check links out as text files, and then only a built copy has its shaders.
    editable = ["--editable"] if (ROOT / "gpusim/shaders").is_dir() else []
    if subprocess.call([*pip, *editable, f".[{extras}]"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("The installation failed; pip's message is above.")
    receipt.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("gpusim needs Python 3.11 or later.")
    if arguments[:1] == ["lint"]:
        install("test,lint")
        return max(subprocess.call([PROGRAMS / name, *rest], cwd=ROOT) for name, *rest in LINTERS)
    if arguments[:1] == ["test"]:
        install("test")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("plot")
    with subprocess.Popen([PYTHON, "-P", "-m", "gpusim", *arguments]) as gpusim:
        # Ctrl-C reaches gpusim too: wait while it closes its files.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: gpusim.terminate())
        return gpusim.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
