// Emits the quad around a line with round ends, for line.frag.
#include "render/camera.glsl"
#include "render/mark.glsl"

in Mark MARK source[];
out vec4 line_color;
flat out vec4 ends;
flat out float half_width;

void emit_line(vec2 from, vec2 to, vec4 from_color, vec4 to_color, float radius) {
    vec2 along = (from == to ? vec2(1.0, 0.0) : normalize(to - from)) * (max(radius, LEAST_RADIUS) + 0.5);
    vec2 across = vec2(-along.y, along.x);
    for (int corner = 0; corner < 4; corner++) {
        vec2 end = corner < 2 ? from - along : to + along;
        line_color = corner < 2 ? from_color : to_color;
        ends = vec4(from, to);
        half_width = radius;
        gl_Position = from_pixel((corner & 1) == 0 ? end + across : end - across);
        EmitVertex();
    }
    EndPrimitive();
}
