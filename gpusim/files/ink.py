"""A picture file, read as ink."""

from pathlib import Path

import numpy as np

from gpusim.model.errors import GpusimError
from gpusim.model.ink import Ink

INK_FILES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp")
MAX_PIXELS = 2**26
MAX_SIDE = 4096  # a larger picture is shrunk first
FAINTEST = 0.15  # of the strongest ink; less is the paper's grain or the codec's noise
MIN_CONTRAST = 0.04


def read_ink(path: Path) -> Ink:
    """What is opaque in a picture on transparency, or else what differs from its border."""
    pixels = _pixels(path)
    color, opacity = pixels[..., :3], pixels[..., 3]
    if np.median(_border(opacity)) < 0.5:
        ink = opacity
    else:
        border = _border(color)
        paper = np.median(border, axis=0)
        if (np.abs(border - paper).max(axis=1) > 0.5).mean() > 0.25:  # the ink runs to the edges
            paper = border[border.sum(axis=1).argmax()]
        ink = np.abs(color - paper).max(axis=2) * opacity
    if (strongest := ink.max()) < MIN_CONTRAST:
        raise GpusimError("it is blank, so it has no ink to start from")
    return np.where(ink < FAINTEST * strongest, 0, ink / strongest).astype(np.float32)


def _border(pixels: np.ndarray) -> np.ndarray:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _pixels(path: Path) -> np.ndarray:
    """Red, green, blue and opacity from 0 to 1, turned as the camera noted."""
    from PIL import Image, ImageOps

    too_large = GpusimError(f"it has more than the limit of {MAX_PIXELS:,} pixels")
    with path.open("rb") as file:
        try:
            with Image.open(file) as stored:
                if stored.width * stored.height > MAX_PIXELS:
                    raise too_large
                image = ImageOps.exif_transpose(stored)
        except Image.DecompressionBombError:
            raise too_large from None
        except (OSError, SyntaxError, ValueError):
            raise GpusimError("it is damaged, or not a picture") from None
    if image.mode.startswith(("I", "F")):  # `convert` would clip 16-bit grays, not scale them
        grays = np.nan_to_num(np.asarray(image, np.float32))
        image = Image.fromarray((255 * np.clip(grays / (grays.max() or 1), 0, 1)).astype(np.uint8))
    image = image.convert("RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE), Image.Resampling.BOX)
    return np.asarray(image, np.float32) / 255
