"""PNG pictures, alone and in a folder of frames."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpusim.files.metadata import SEE_FIRST_FRAME
from gpusim.files.output import (
    WriterThread,
    atomic_write,
    check_folder,
    check_name,
    exclusive,
    partial_name,
    real_path,
    writing,
)
from gpusim.files.replacing import replace_contents
from gpusim.model.errors import about, warn
from gpusim.model.signals import DeferredSignals

MAX_REPEATED = 8_000  # characters of a metadata entry that every frame of a folder holds


def write_png(path: Path, rgb: NDArray[np.uint8], metadata: Mapping[str, str]) -> None:
    from PIL import Image
    from PIL.PngImagePlugin import PngInfo

    info = PngInfo()
    for key, text in metadata.items():
        info.add_text(key, text)
    with atomic_write(path) as file:
        Image.fromarray(rgb).save(file, "PNG", pnginfo=info, compress_level=3)


@contextmanager
def exclusive_folder(folder: Path) -> Iterator[None]:
    """Be the only writer of a folder. If it is made here and stays empty, it is removed again."""
    with about(folder):
        check_name(folder.name)
        is_new = not folder.exists()
    check_folder(folder.parent if is_new else folder)
    with about(folder):
        folder.mkdir(exist_ok=True)
    try:
        with exclusive(folder):
            yield
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


class FrameFolder:
    """Writes 000000.png, 000001.png, ... into a folder that is held with `exclusive_folder`.

    Earlier frames stay unless the new ones are finished, which until then go to a subfolder. The
    rest of an earlier, longer recording is then removed.
    """

    def __init__(self, folder: Path, metadata: Mapping[str, str], is_final: bool = True) -> None:
        """Begin a folder of frames.

        Unless the metadata `is_final`, only the first holds the history.
        """
        self.late_metadata: Mapping[str, str] = {}  # known only at the end
        self._folder = self._growing = folder
        if any(folder.glob("[0-9]" * 6 + ".png")):
            self._growing = folder / partial_name()
            with writing(folder):
                self._growing.mkdir()
        self._first_metadata, self._written = metadata, 0
        self._later_metadata = {
            key: text if len(text) <= MAX_REPEATED else SEE_FIRST_FRAME
            for key, text in metadata.items()
        }
        if not is_final or self._later_metadata.get("preset") == SEE_FIRST_FRAME:
            self._later_metadata["history"] = SEE_FIRST_FRAME
        self._thread = WriterThread()

    def write(self, rgb: NDArray[np.uint8]) -> None:
        path = self._growing / _frame_name(self._written)
        metadata = self._later_metadata if self._written else self._first_metadata
        self._thread.submit(lambda: write_png(path, rgb, metadata))
        self._written += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        with DeferredSignals(fatal_too=True):
            whole = False
            try:
                self._thread.finish()
                if self.late_metadata:
                    _replace_metadata(self._growing / _frame_name(0), self.late_metadata)
                whole = failure is None
            finally:
                if self._growing != self._folder:
                    (self._replace_earlier if whole else self._abandon)()

    def _replace_earlier(self) -> None:
        for name in map(_frame_name, range(self._written)):
            with writing(self._folder / name):
                replace_contents(real_path(self._folder / name), self._growing / name)
        with writing(self._folder):
            later = (self._folder / _frame_name(frame) for frame in count(self._written))
            for path in takewhile(_is_our_picture, later):
                path.unlink()
            self._growing.rmdir()

    def _abandon(self) -> None:
        try:
            self._growing.rmdir()
        except OSError:  # it holds frames
            warn(f"{self._folder} keeps its frames; the unfinished new ones are in {self._growing}")


def _replace_metadata(path: Path, metadata: Mapping[str, str]) -> None:
    from PIL import Image

    with about(path), Image.open(path) as picture:
        pixels = np.asarray(picture)
    write_png(path, pixels, metadata)


def _frame_name(frame: int) -> str:
    return f"{frame:06}.png"


def _is_our_picture(path: Path) -> bool:
    from PIL.PngImagePlugin import PngImageFile

    try:
        with PngImageFile(path) as picture:
            return str(picture.info.get("software")).startswith("gpusim ")
    except (OSError, SyntaxError, ValueError):  # missing, or no valid PNG
        return False
