"""From the world to pixels and back."""

import math

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from gpusim.look import Look
from gpusim.picture import Frame

DISTANCE = 3.0  # from the eye to the center, in half-sizes of the frame


class Camera:
    """A perspective view that fits `frame` into `size` pixels, counted from the top left.

    Seen from above, the plane z = 0 is not distorted, so flat worlds need no camera of their own.
    """

    def __init__(self, frame: Frame, look: Look, size: tuple[int, int], seconds: float = 0) -> None:
        self.frame, self.size = frame, size
        self.center = np.array((*look.center, 0)[:3] if look.center else frame.center, np.float64)
        fit = min(pixels / (2 * half) for pixels, half in zip(size, frame.half_size, strict=True))
        self.pixels_per_unit = fit * look.zoom  # at the depth of the center

        flip = -1 if frame.y_down else 1
        turn = glm.scale(glm.dvec3(1, flip, 1))
        turn = glm.rotate(math.radians(look.yaw + look.spin * seconds), glm.dvec3(0, 0, 1)) * turn
        turn = glm.rotate(math.radians(-look.pitch), glm.dvec3(1, 0, 0)) * turn
        lens = np.diag([*(2 * self.pixels_per_unit / pixels for pixels in size), 0.0, 1.0])
        lens[3, 2] = -look.zoom / (DISTANCE * max(frame.half_size))
        # Takes offsets from the center to clip space, where w is 1 at the center's depth.
        self.matrix = lens @ np.array(turn)

    @property
    def uniforms(self) -> dict[str, object]:
        """Those of `render/camera.glsl`. They are equal exactly when two cameras see the same."""
        return {
            "camera": tuple(self.matrix.T.ravel().tolist()),
            "camera_center": tuple(self.center.tolist()),
            "pixels_per_unit": self.pixels_per_unit,
            "pixels": self.size,
        }

    def to_pixels(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        """(n, 2) or (n, 3) world points as (n, 2) pixels; NaN for those behind the eye."""
        offsets = np.pad(points, ((0, 0), (0, 3 - points.shape[1]))) - self.center
        clip = offsets @ self.matrix[:, :3].T + self.matrix[:, 3]
        depth = np.where(clip[:, 3:] > 0, clip[:, 3:], np.nan)
        return np.asarray((clip[:, :2] / depth * (1, -1) + 1) * self.size / 2)

    def to_world(self, pixel: tuple[float, float]) -> NDArray[np.float64]:
        """The point of the plane z = 0 that is seen at `pixel`."""
        x, y = (np.array(pixel) * 2 / self.size - 1) * (1, -1)
        on_ray = self.matrix[:2] - np.outer((x, y), self.matrix[3])  # zero along the pixel's ray
        known = on_ray[:, 2] * -self.center[2] + on_ray[:, 3]
        offset = np.linalg.lstsq(on_ray[:, :2], -known, rcond=1e-6)[0]
        return np.array([*(self.center[:2] + offset), 0.0])
