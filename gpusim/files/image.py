"""PNG pictures, and the metadata that they share with videos."""

from collections.abc import Mapping
from dataclasses import replace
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
FRAME_NAMES = "[0-9]" * 6 + ".png"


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
    """Writes 000000.png, 000001.png, ... in place of any such files already there."""

    def __init__(self, folder: Path, metadata: Mapping[str, str]) -> None:
        with about(folder):
            folder.mkdir(exist_ok=True)
        self._folder, self._metadata, self._written = folder, metadata, 0
        self._background = Background()

    def write(self, rgb: NDArray[np.uint8]) -> None:
        path = self._folder / f"{self._written:06}.png"
        self._background.submit(lambda: write_png(path, rgb, self._metadata))
        self._written += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self._background.finish()
        if failure is None:
            for path in self._folder.glob(FRAME_NAMES):
                if int(path.stem) >= self._written:
                    path.unlink()
