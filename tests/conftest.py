import os
import re
import shutil
import signal
import subprocess
from dataclasses import replace
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from gpusim.cli import main
from gpusim.gpu import kernel
from gpusim.gpu.context import open_device
from gpusim.gpu.profile import HARDWARE, SOFTWARE
from tests.gl_calls import GlCalls

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("GPUSIM_EXAMPLES", 25)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and one under nohup a hang-up. So would every program that a
# test starts from it.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


# The rules share one engine. Where a test is about that engine and not the rule, the
# quick run takes one on the grid with a table (clusters), one in 3D over all pairs (school), one of
# cells (gray-scott), and one with phases, cells and births (wolves).
ABOUT_THE_ENGINE = ("tests/run/", "gpu/test_waiting", "viewer/test_pointer", "jobs/")
ABOUT_THE_ENGINE += ("::test_replay_is_exact", "::test_any_parameters", "::test_backends_draw")
LEFT_TO_LONG_RUNS = re.compile(
    r"[\[-](vicsek|swarmalators|power-law|slime|lenia|ising|forest-fire|fluid|evolution)[\]-]"
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if LEFT_TO_LONG_RUNS.search(item.name) and any(p in item.nodeid for p in ABOUT_THE_ENGINE):
            item.add_marker(pytest.mark.long)


@pytest.fixture(scope="session", autouse=True)
def no_stored_tuning(tmp_path_factory):
    """Neither the tests nor the programs that they start see the user's `bench --tune`."""
    folder = tmp_path_factory.mktemp("config")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CONFIG_HOME", str(folder))
        patch.setattr("platformdirs.user_config_path", lambda *_, **__: folder)
        yield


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
    other = HARDWARE if open_device().profile.kind == "software" else SOFTWARE
    monkeypatch.setattr(open_device(), "profile", other)


@pytest.fixture
def tune(monkeypatch):
    """`tune(max_iterations=10)` changes the device's profile for this test."""

    def change(**values):
        monkeypatch.setattr(open_device(), "profile", replace(open_device().profile, **values))

    return change


@pytest.fixture
def break_shader(monkeypatch):
    """`break_shader(right, wrong)` replaces that text in the compute shaders compiled after it."""
    unmatched = set()

    def substitute(right, wrong):
        def broken(*arguments, source=kernel.shader_source):
            text = source(*arguments)
            if right in text:
                unmatched.discard(right)
            return text.replace(right, wrong)

        unmatched.add(right)
        monkeypatch.setattr(open_device(), "programs", {})
        monkeypatch.setattr(kernel, "shader_source", broken)

    yield substitute
    assert not unmatched, "no shader that was compiled holds this text"


@pytest.fixture
def gl_calls(monkeypatch):
    return GlCalls(monkeypatch)


@pytest.fixture
def preprocessed():
    """`preprocessed(text)` is a compute shader with its macros expanded and its comments gone."""
    if not shutil.which("glslangValidator") and "CI" not in os.environ:
        pytest.skip("needs glslangValidator")
    command = ["glslangValidator", "-E", "--stdin", "-S", "comp"]
    return lambda text: subprocess.check_output(command, input=text, text=True)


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
