"""Khronos's reference compiler rejects things that Mesa lets through and other drivers don't."""

import os
import shutil
import subprocess

import pytest

import gpusim
from gpusim.gl import drawing, kernel
from gpusim.gl.context import open_device
from gpusim.gl.source import SHADERS, shader_source
from gpusim.models import MODELS
from tests.helpers import contract_of

pytestmark = pytest.mark.skipif(
    not shutil.which("glslangValidator") and "CI" not in os.environ, reason="needs glslangValidator"
)


def assert_valid(sources, folder):
    paths = []
    for number, (name, text) in enumerate(sources):
        paths.append(folder / f"{number}-{name.replace('/', '-')}")
        paths[-1].write_text(text)
    done = subprocess.run(["glslangValidator", *paths], capture_output=True, text=True)
    assert paths and done.returncode == 0, done.stdout


def test_every_shader_is_valid(tmp_path):
    stages = [path for path in SHADERS.rglob("*.*") if path.suffix != ".glsl"]
    names = [path.relative_to(SHADERS).as_posix() for path in stages]
    assert_valid([(name, shader_source(name, {})) for name in names], tmp_path)


@pytest.mark.parametrize("software", [False, True])
def test_variants_that_the_models_compile_are_valid(software, tmp_path, monkeypatch):
    compiled = set()

    def noting(name, defines):
        compiled.add((name, text := shader_source(name, defines)))
        return text

    monkeypatch.setattr(open_device(), "programs", {})
    monkeypatch.setattr(open_device(), "software", software)
    monkeypatch.setattr(kernel, "shader_source", noting)
    monkeypatch.setattr(drawing, "shader_source", noting)
    for name in MODELS:
        source, params = contract_of(name).SMALL
        sim = gpusim.Simulation(source, look={"fade": 0.1, "links": 0.5}, **params)
        list(gpusim.frames(sim, 2, size=(32, 32)))
        sim.measure()
    assert_valid(compiled, tmp_path)


def test_drawing_needs_only_opengl_3_3():
    for path in SHADERS.rglob("*.*"):
        if path.suffix in (".vert", ".geom", ".frag"):
            assert path.read_text().startswith("#version 330"), path
