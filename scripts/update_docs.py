"""Fill the docs' reference tables from the declarations: `python scripts/update_docs.py`."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from gpusim.model.arrays import shown
from gpusim.model.look import Look
from gpusim.model.params import Param, Params
from gpusim.models import MODELS

DOCS = Path(__file__).parent.parent / "docs"
MARKED = re.compile(r"(<!-- reference: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "".join(
        "| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )


def named_table(heads: list[str], rows: list[tuple[str, ...]]) -> str:
    """The last column is left out if it only repeats a name, as for a model in one file."""
    end = -1 if any(row[-1] == row[0] for row in rows) else None
    return table(heads[:end], ([f"`{name}`", *rest][:end] for name, *rest in rows))


def allowed(declared: Param) -> str:
    if declared.least is None or declared.most is None:
        return ", ".join(f"`{choice}`" for choice in declared.choices)
    style = "," if declared.kind is int else ",g"
    return f"{declared.least:{style}} to {declared.most:{style}} {declared.unit}".strip()


def parameter_table(head: str, params: type[Params]) -> str:
    rows = [
        [
            f"`{name}`",
            "" if declared.default in (None, "") else f"`{json.dumps(declared.default)}`",
            allowed(declared),
            declared.meaning + ". Restarts the run" * declared.restarts,
        ]
        for name, declared in params.declared().items()
    ]
    return table([head, "Default", "Limits", "Meaning"], rows)


def reference(name: str) -> str:
    if name == "look":
        return parameter_table("Key", Look)
    model = MODELS[name]
    arrays = [
        (key, f"({', '.join(map(str, array.shape))})", array.meaning)
        for key, array in shown(model.arrays).items()
    ]
    parts = [
        parameter_table("Parameter", model.params),
        named_table(["Array", "Shape", "Meaning"], arrays),
        named_table(["Measure", "Meaning"], list(model.measures.items())),
        f"Choices of `color_by`: {', '.join(f'`{choice}`' for choice in model.colorings)}.\n",
    ]
    return "\n".join(parts)


def updated(page: str) -> str:
    return MARKED.sub(lambda match: match[1] + reference(match[2]) + match[3], page)


if __name__ == "__main__":
    for path in DOCS.rglob("*.md"):
        path.write_text(updated(path.read_text("utf-8")), "utf-8")
