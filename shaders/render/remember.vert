#version 330
// Puts each particle into the texel of its row, wherever it lies in its buffer.
#include "render/moment.glsl"

uniform ivec2 texels;
uniform bool of_ids;
flat out vec4 values;

void main() {
    vec2 texel = vec2(own_row() % texels.x, own_row() / texels.x) + 0.5;
    values = HAS_IDS == 1 && of_ids ? vec4(id_halves, 0.0, 0.0) : own_values();
    gl_Position = vec4(texel / vec2(texels) * 2.0 - 1.0, 0.0, 1.0);
    gl_PointSize = 1.0;
}
