"""Shader source: `#include "path"`, nested and once each, and constants from Python."""

import re
from collections.abc import Mapping
from pathlib import Path

SHADERS = Path(__file__).parent.parent / "shaders"
_INCLUDE = re.compile(r'^#include "(.+)"$', re.MULTILINE)


def shader_source(name: str, defines: Mapping[str, int | float | str]) -> str:
    """The complete text of `shaders/<name>`, with `defines` after its `#version` line."""
    included: set[str] = set()

    def expand(path: str) -> str:
        if path in included:
            return ""
        included.add(path)
        text = (SHADERS / path).read_text(encoding="utf-8")
        return _INCLUDE.sub(lambda match: expand(match[1]), text)

    version, body = expand(name).split("\n", 1)
    constants = [
        f"#define {key} {int(value) if isinstance(value, bool) else value}"
        for key, value in defines.items()
    ]
    return "\n".join([version, *constants, body])
