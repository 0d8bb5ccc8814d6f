import os
import signal
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from gpusim.cli import main
from gpusim.gl import kernel
from gpusim.gl.context import open_device

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("GPUSIM_EXAMPLES", 25)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every program that a test starts from it.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(params=["gpu", "cpu"])
def backend(request):
    return request.param


@pytest.fixture
def device():
    with open_device() as opened:
        yield opened


@pytest.fixture
def other_tuning(monkeypatch):
    """Run the constants meant for real GPUs on a software driver, or the other way round."""
    monkeypatch.setattr(open_device(), "software", not open_device().software)


@pytest.fixture
def break_shader(monkeypatch):
    """`break_shader(right, wrong)` replaces that text in the compute shaders compiled after it."""

    def replace(right, wrong):
        source = kernel.shader_source
        monkeypatch.setattr(open_device(), "programs", {})
        monkeypatch.setattr(kernel, "shader_source", lambda *a: source(*a).replace(right, wrong))

    return replace


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Outcome(exit_.value.code or 0, *capfd.readouterr())

    return run
