#version 330
// An anti-aliased line with round ends, dimmed where it is drawn wider than it is.
#include "render/mark.glsl"

in vec4 line_color;
flat in vec4 ends;
flat in float half_width;
out vec4 light;

void main() {
    vec2 along = ends.zw - ends.xy;
    vec2 offset = gl_FragCoord.xy - ends.xy;
    float t = clamp(dot(offset, along) / max(dot(along, along), 1e-12), 0.0, 1.0);
    float drawn = max(half_width, LEAST_RADIUS);
    light = line_color * clamp(drawn + 0.5 - length(offset - t * along), 0.0, 1.0) * half_width / drawn;
}
