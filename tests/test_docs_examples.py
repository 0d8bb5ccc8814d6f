"""Every Python block of the README and the docs runs, after those above it on its page."""

import re
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^ *```python\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}


def run_examples(name, text):
    blocks, namespace = list(BLOCK.finditer(text)), {"__name__": "__main__"}
    assert len(blocks) == text.count("```python"), "a block's fence is malformed"
    for block in blocks:
        lines_above = "\n" * text.count("\n", 0, block.start(1))  # for the traceback's numbers
        exec(compile(lines_above + textwrap.dedent(block[1]), str(ROOT / name), "exec"), namespace)


@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if "```python" in text])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(name, PAGES[name])


def test_broken_example_fails_at_its_line():
    page = "```python\nzero = 0\n```\n\n1. A list item:\n   ```python\n   1 / zero\n   ```\n"
    with pytest.raises(ZeroDivisionError) as failure:
        run_examples("page.md", page)
    assert failure.traceback[-1].lineno + 1 == 7
