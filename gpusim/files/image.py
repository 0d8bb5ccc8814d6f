"""PNG pictures, and the metadata that they share with videos."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpusim.errors import about
from gpusim.files.background import Background
from gpusim.files.output import atomic_write
from gpusim.files.preset import Preset
from gpusim.files.preset_text import preset_text
from gpusim.release import RELEASE

MOST_EMBEDDED = 20_000  # numbers of a preset's starting arrays


def metadata_of(preset: Preset) -> dict[str, str]:
    """`preset` holds TOML that opens as a source."""
    if sum(values.size for values in preset.state.values()) > MOST_EMBEDDED:
        text = "# Its starting arrays are left out.\n" + preset_text(replace(preset, state={}))
    else:
        text = preset_text(preset)
    return {
        "title": preset.title or preset.name,
        "source": preset.name.encode(errors="replace").decode(),  # a file's name may be any bytes
        "seed": str(preset.seed),
        "preset": text,
        "software": f"gpusim {RELEASE}",
    }


def write_png(path: Path, rgb: NDArray[np.uint8], metadata: Mapping[str, str]) -> None:
    from PIL import Image
    from PIL.PngImagePlugin import PngInfo

    info = PngInfo()
    for key, text in metadata.items():
        info.add_text(key, text)
    with atomic_write(path) as file:
        Image.fromarray(rgb).save(file, "PNG", pnginfo=info, compress_level=3)


class FrameFolder:
    """Writes 000000.png, 000001.png, ... and removes the rest of an earlier, longer recording."""

    def __init__(self, folder: Path, metadata: Mapping[str, str]) -> None:
        with about(folder):
            folder.mkdir(exist_ok=True)
        self._folder, self._metadata, self._written = folder, metadata, 0
        self._background = Background()

    def write(self, rgb: NDArray[np.uint8]) -> None:
        path = self._path(self._written)
        self._background.submit(lambda: write_png(path, rgb, self._metadata))
        self._written += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._background.finish()
        if failure is None:
            for path in takewhile(_is_our_picture, map(self._path, count(self._written))):
                path.unlink()

    def _path(self, frame: int) -> Path:
        return self._folder / f"{frame:06}.png"


def _is_our_picture(path: Path) -> bool:
    from PIL.PngImagePlugin import PngImageFile

    try:
        with PngImageFile(path) as picture:
            return str(picture.info.get("software")).startswith("gpusim ")
    except (OSError, SyntaxError, ValueError):  # missing, or no sound PNG
        return False
