"""A layer of points as the attributes, uniforms and switches of `render/point.glsl`."""

from typing import Any, NamedTuple

import numpy as np

from gpusim.gpu.buffer import Buffer
from gpusim.gpu.device import Device
from gpusim.model.look import Look
from gpusim.model.picture import Column, Points, Values

DISC, SPHERE, ARROW, DENSITY = range(4)  # as in `render/mark.glsl`
_SWITCHES = (
    "SHADE_WIDTH HEADING_WIDTH SCALED FILTERED STREAKED LINKED RECORDED WRAPPED SHAPE FORMED"
)

OWN_COLORS = 4  # in place of the width of a shade, as in `render/point.glsl`


class PointInputs(NamedTuple):
    attributes: dict[str, Column]
    uniforms: dict[str, Any]
    defines: dict[str, int]


def on_gpu(device: Device, values: Values) -> Column:
    """Uploaded if the CPU backend holds them."""
    if isinstance(values, Column):
        return values
    return Buffer.of(device, values, np.float32).column()


def inputs_of(device: Device, points: Points, look: Look) -> PointInputs:
    shade, scale, row_filter = points.shade, points.scale, points.filter
    low, high = look.color_range or (shade.low, shade.high)
    inputs = recorded_inputs(points, {"position": on_gpu(device, points.position)})
    inputs.uniforms.update(
        brightness=points.brightness,
        shade=(low, (high - low) or 1.0, shade.power, shade.shift),
        cyclic=shade.cyclic,
    )
    inputs.defines.update(RECORDED=0, SCALED=scale is not None, FILTERED=row_filter is not None)
    if shade.values is not None:
        inputs.attributes["shade_value"] = values = on_gpu(device, shade.values)
        inputs.defines["SHADE_WIDTH"] = OWN_COLORS if shade.rgb else values.width
    if scale is not None:
        inputs.attributes["scale_value"] = on_gpu(device, scale.values)
        inputs.uniforms["scale"] = scale.power, scale.least, scale.most
    if row_filter is not None:
        inputs.attributes["filter_value"] = on_gpu(device, row_filter.values)
        inputs.uniforms["filter_range"] = row_filter.low, row_filter.high
    return inputs


def recorded_inputs(points: Points, attributes: dict[str, Column]) -> PointInputs:
    """Give the inputs for rows that `render/record.vert` wrote from such points."""
    defines = dict.fromkeys(_SWITCHES.split(), 0) | {"RECORDED": 1, "SOFT": points.soft}
    return PointInputs(attributes, {"diameter": points.diameter}, defines)
