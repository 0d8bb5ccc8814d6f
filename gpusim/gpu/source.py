"""Shader source: includes, constants from Python, and a rewrite for drivers with slow uniforms."""

import re
from collections.abc import Mapping

from gpusim.model.installation import SHADERS

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)

# llvmpipe loads a uniform separately for each of its 8 lanes, at every use, unless that use is in a
# vertex shader or comes before a compute shader's first branch. That takes about 30 instructions.
PREFIX = "uniform_"  # of the uniform behind a variable; `Bindings` drops it

_UNIFORM = re.compile(r"^(?:uniform|PER_WORLD) (?!\w*sampler|bool)(\w+) (\w+);", re.MULTILINE)


def shader_source(name: str, defines: Mapping[str, int | float | str], code: str = "") -> str:
    """The complete text of `shaders/<name>`, with `defines` after its `#version` line.

    `code` is generated GLSL to follow it.
    """
    included: set[str] = set()

    def expand(path: str) -> str:
        if path in included:
            return ""
        included.add(path)
        return with_includes((SHADERS / path).read_text(encoding="utf-8"))

    def with_includes(text: str) -> str:
        return _INCLUDE.sub(lambda match: expand(match[1]), text)

    version, body = (expand(name) + with_includes(code)).split("\n", 1)
    constants = [
        f"#define {key} {int(value) if isinstance(value, bool) else value}"
        for key, value in defines.items()
    ]
    return "\n".join([version, *constants, body])


def with_uniforms_loaded_first(compute: str) -> str:
    """Copy each uniform to a variable before `main`.

    Without `max`, the compiler would undo that.
    """
    given = rf"{PREFIX}\2"
    return _UNIFORM.sub(rf"uniform \1 {given}; \1 \2 = max({given}, {given});", compute)


def with_uniforms_as_inputs(vertex: str, fragment: str) -> tuple[str, str]:
    """Let the vertex shader of a pass over the screen hand its uniforms on to the fragment shader.

    `gl_FragCoord` is replaced too, since the driver flips it by a uniform of its own.
    """
    uniforms = _UNIFORM.findall(fragment)
    outputs = [f"uniform {kind} {PREFIX}{name}; flat out {kind} {name};" for kind, name in uniforms]
    copies = [f"{name} = {PREFIX}{name};" for _, name in uniforms]
    vertex = f"""{vertex.replace("void main()", "void set_position()")}
        {" ".join(outputs)}
        uniform vec4 viewport;
        noperspective out vec2 in_window;
        void main() {{
            set_position();
            in_window = viewport.xy + (0.5 * gl_Position.xy + 0.5) * viewport.zw;
            {" ".join(copies)}
        }}"""
    version, body = _UNIFORM.sub(r"flat in \1 \2;", fragment).split("\n", 1)
    body = body.replace("gl_FragCoord", "(floor(in_window) + 0.5)")
    return vertex, f"{version}\nnoperspective in vec2 in_window;\n{body}"
