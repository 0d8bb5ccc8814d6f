"""Shader source: `#include "path"`, nested and once each, and constants from Python."""

import re
from collections.abc import Mapping

from gpusim.model.bundled import SHADERS

_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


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
