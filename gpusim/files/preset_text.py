"""Presets as TOML."""

import io
import json
import re
import tomllib
from contextlib import suppress
from typing import Any

from gpusim.errors import GpusimError
from gpusim.files.preset import Preset
from gpusim.params import NO_COMMA, Declaration, Params

LARGEST_FILE = 2**24  # bytes of a preset or a model's own file; larger states go in snapshots
_TRUTH_VALUE = re.compile(r"(?mi)^[ \t]*[\w.-]+[ \t]*=[ \t]*(true|false)\b")  # TOML has no True


def parse_toml(data: bytes) -> dict[str, Any]:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(text)
        return tomllib.loads(_TRUTH_VALUE.sub(lambda line: line[0].lower(), text))
    except UnicodeDecodeError:
        raise GpusimError("it is not UTF-8 text; save it with that encoding") from None
    except RecursionError:
        raise GpusimError("its arrays are nested too deeply") from None
    except ValueError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip()[:80] if place else ""
        if re.match(r"[\w-]+\s*=\s*[-+]?\d+,\d", line):
            raise GpusimError(f"{line}: {NO_COMMA}") from None
        raise GpusimError(f"it is not valid TOML: {error} {line}".strip()) from None


def preset_text(preset: Preset) -> str:
    """Complete, commented TOML that opens as the same preset."""
    import tomlkit

    document = tomlkit.document()
    document.update(
        model=preset.model.name,
        title=preset.title,
        description=preset.description,
        seed=preset.seed,
    )
    sections: dict[str, Params] = {"params": preset.params, "look": preset.look}
    for section, values in sections.items():
        table = document[section] = tomlkit.table()
        for name, declaration in values.declared().items():
            value = getattr(values, name)
            choices = preset.model.colorings if name == "color_by" else declaration.choices
            if value is None:
                table.add(tomlkit.comment(f"{name}: {_comment(declaration, choices)}"))
            else:
                table[name] = tomlkit.item(value).comment(_comment(declaration, choices))
    # Arrays of finite numbers are the same in JSON, which writes large ones far faster.
    arrays = [
        f"{name} = {json.dumps(values.tolist())}\n".replace("], [", "],\n    [")
        for name, values in preset.state.items()
    ]
    return tomlkit.dumps(document) + ("\n[state]\n" + "".join(arrays) if arrays else "")


def _comment(declaration: Declaration, choices: tuple[str, ...]) -> str:
    note = ", ".join(choices) or declaration.unit
    return f"{declaration.help} ({note})" if note else declaration.help
