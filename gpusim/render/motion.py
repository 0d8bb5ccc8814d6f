"""Pictures between two steps, for slow motion and motion blur. The run knows nothing of them."""

from dataclasses import replace
from typing import cast

import moderngl
import numpy as np

from gpusim.gpu.buffer import Buffer
from gpusim.gpu.device import Device
from gpusim.gpu.drawing import Drawing, Target, Transform
from gpusim.model.picture import Cells, Column, Layer, Links, Picture, Points, Shade
from gpusim.render.points import on_gpu

TEXTURE_WIDTH = 4096


class Moment:
    """The places of a picture's particles, or its board, at one time.

    Use it inside `with device:`.
    """

    def __init__(self, device: Device) -> None:
        self._device, self._count = device, 0
        self._positions: Target | None = None  # by row
        self._ids: Target | None = None
        self._boards: list[Cells] = []

    def remember(self, picture: Picture) -> None:
        self._boards = [_copied(layer) for layer in picture.layers if isinstance(layer, Cells)]
        self._count = 0 if picture.particles is None else len(picture.particles)
        if not self._count:
            return
        size = min(self._count, TEXTURE_WIDTH), -(-self._count // TEXTURE_WIDTH)
        if self._positions is None or self._positions.size != size:
            self._positions = Target(self._device, size)
            self._ids = None if picture.ids is None else Target(self._device, size)
        self._device.context.enable_only(moderngl.PROGRAM_POINT_SIZE)
        attributes, defines = self._inputs(picture)
        remember = Drawing(self._device, "render/remember.vert", "render/remember.frag", **defines)
        for target in filter(None, (self._positions, self._ids)):
            target.framebuffer.use()
            values = {"texels": size, "of_ids": target is self._ids}
            remember.draw(moderngl.POINTS, self._count, attributes, values)

    def toward(self, picture: Picture, share: float) -> Picture:
        """The picture that share of the way to this moment. Particles that are new stay put."""
        if self._boards and share > 0:
            now = [(layer, 1 - share) for layer in picture.layers if isinstance(layer, Cells)]
            weighted = now + [(board, share) for board in self._boards]
            layers = (
                replace(board, brightness=board.brightness * part) for board, part in weighted
            )
            return replace(picture, layers=tuple(layers))
        old = picture.particles
        if old is None or self._positions is None or not self._count or not len(old):
            return picture
        if self._ids is None and self._count > len(old):
            return picture  # once some are gone, rows no longer tell which is which
        moved = Buffer(self._device, np.float32, len(old), 4, zeroed=False)
        shade, (attributes, defines) = _shade_of(picture), self._inputs(picture)
        values = {"remembered": self._positions.texture, "remembered_rows": self._count}
        values |= {"share": share, "shade_period": (shade.high - shade.low) * shade.cyclic}
        values |= {"remembered_ids": self._ids.texture} if self._ids else {}
        between = Transform(self._device, "render/between.vert", ("values",), **defines)
        between.run(len(old), attributes, values | picture.frame.torus_uniforms, moved)
        position = moved.column(width=3)
        is_blended = shade.values is not None and not shade.rgb
        shaded = replace(shade, values=moved.column(3, 1)) if is_blended else shade

        def there(layer: Layer) -> Layer:
            if isinstance(layer, Links):
                return replace(layer, points=cast(Points, there(layer.points)))
            if isinstance(layer, Points) and layer.position is old:
                return replace(
                    layer, position=position, shade=shaded if layer.shade is shade else layer.shade
                )
            return layer

        return replace(picture, layers=tuple(map(there, picture.layers)), particles=position)

    def _inputs(self, picture: Picture) -> tuple[dict[str, Column], dict[str, int]]:
        """The attributes and switches of `render/moment.glsl`."""
        arrays = {
            "position": picture.particles,
            "row": picture.rows,
            "shade_value": _shade_of(picture).values,
        }
        columns = {name: on_gpu(self._device, v) for name, v in arrays.items() if v is not None}
        width = columns["shade_value"].width if "shade_value" in columns else 0
        if (ids := picture.ids) is not None and self._ids is not None:
            ids = (
                ids if isinstance(ids, Column) else Buffer.of(self._device, ids, np.int32).column()
            )
            columns["id_halves"] = replace(ids, dtype=np.dtype(np.int16), width=2)
        switches = {"SHUFFLED": "row" in columns, "HAS_IDS": "id_halves" in columns}
        return columns, switches | {"SHADE_WIDTH": width}


def _shade_of(picture: Picture) -> Shade:
    moving = (
        p for p in picture.layers if isinstance(p, Points) and p.position is picture.particles
    )
    return next((points.shade for points in moving), Shade())


def _copied(board: Cells) -> Cells:
    words = board.words
    if isinstance(words, Column):
        words = replace(words, buffer=words.buffer.copy(len(words)))
    return replace(board, words=words)
