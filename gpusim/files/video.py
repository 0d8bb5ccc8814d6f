"""MP4, WebM and GIF, written so that an interrupted file still plays."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gpusim.errors import RunError
from gpusim.files.background import Background

BT709 = 1  # FFmpeg's code for those primaries, that matrix and that transfer curve
LIMITED_RANGE = 1
KEYFRAME_GAP = 30  # frames; each begins a fragment, which is safe on the disk once it is whole


class Encoding(NamedTuple):
    codec: str
    codec_options: dict[str, str]
    container_options: dict[str, str]
    side_multiple: int = 1
    highest_fps: float = 1000


ENCODINGS = {
    ".mp4": Encoding(
        "libx264",
        {"crf": "17", "preset": "faster"},
        {"movflags": "hybrid_fragmented+frag_keyframe+use_metadata_tags"},
        side_multiple=2,
    ),
    ".webm": Encoding(
        "libvpx-vp9",
        {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"},
        {"cluster_time_limit": "500"},
    ),
    # Delays are in 1/100 s, and players slow down any that are shorter than 2.
    ".gif": Encoding("gif", {}, {"loop": "0"}, highest_fps=50),
}


class VideoWriter:
    """Encodes on a thread. A file already at `path` stays until its replacement is closed."""

    def __init__(
        self, path: Path, size: tuple[int, int], fps: float, metadata: Mapping[str, str]
    ) -> None:
        import av

        self._path = self._draft = path.resolve()
        if path.exists():
            self._draft = self._path.with_stem(f"{self._path.stem}-{secrets.token_hex(2)}")
        suffix, self._written = path.suffix.lower(), 0
        encoding = ENCODINGS[suffix]
        rate = Fraction(fps).limit_denominator(1001)
        self._frame_time = 1 / rate
        with self._writing():
            options = encoding.container_options | {"flush_packets": "1"}
            self._container = av.open(str(self._draft), "w", suffix[1:], options=options)
            self._container.metadata.update(metadata)
            self._stream: Any = self._container.add_stream(
                encoding.codec, rate, encoding.codec_options
            )
        codec: Any = self._stream.codec_context
        codec.width, codec.height = size
        self._quantizer = _quantizer(size, self._frame_time) if suffix == ".gif" else None
        if self._quantizer is None:
            codec.pix_fmt, codec.gop_size, codec.color_range = (
                "yuv420p",
                KEYFRAME_GAP,
                LIMITED_RANGE,
            )
            codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        else:
            codec.pix_fmt = "pal8"
        self._background = Background()

    def write(self, rgb: NDArray[np.uint8]) -> None:
        self._background.submit(lambda: self._encode(rgb))

    def close(self, *, replace: bool = True) -> None:
        with self._writing():
            try:
                self._background.finish()
                if self._written:
                    self._container.mux(self._stream.encode(None))
            finally:
                self._container.close()
            if replace and self._written:
                self._draft.replace(self._path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.close(replace=failure is None or failure is KeyboardInterrupt)

    def _encode(self, rgb: NDArray[np.uint8]) -> None:
        import av

        frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
        frame.pts, frame.time_base = self._written, self._frame_time
        with self._writing():
            if self._quantizer is None:
                # Tagging the stream is not enough: the conversion would use BT.601.
                frame = frame.reformat(
                    format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
                )
            else:
                self._quantizer.push(frame)
                frame = self._quantizer.pull()
            self._container.mux(self._stream.encode(frame))
        self._written += 1

    @contextmanager
    def _writing(self) -> Iterator[None]:
        import av

        try:
            yield
        except (av.FFmpegError, OSError) as error:
            raise RunError(f"{self._draft}: could not be written: {error.strerror}") from None


def _quantizer(size: tuple[int, int], frame_time: Fraction) -> Any:
    """Gives each frame its own 256 colors: one palette for all would hold them until the end."""
    import av.filter

    graph = av.filter.Graph()
    source = graph.add_buffer(width=size[0], height=size[1], format="rgb24", time_base=frame_time)
    split = graph.add("split")
    palette = graph.add("palettegen", stats_mode="single")
    quantize = graph.add("paletteuse", new="1", dither="none")
    source.link_to(split)
    split.link_to(quantize, 0, 0)
    split.link_to(palette, 1, 0)
    palette.link_to(quantize, 0, 1)
    quantize.link_to(graph.add("buffersink"))
    graph.configure()
    return graph
