#version 330
// Gives a point its place, size and color, for a disc or for the end of a line.
#include "render/camera.glsl"
#include "render/palette.glsl"
#include "render/mark.glsl"

in vec3 position;
in vec3 earlier;
in vec3 earliest;
in vec3 shade_value;
in float scale_value;
in float only_value;

uniform float diameter;
uniform float brightness;
uniform vec4 shade;  // low, high - low, power, shift
uniform bool cyclic;
uniform vec3 scale;  // power, least diameter, greatest diameter
uniform vec2 only;   // low, high
uniform float longest;

out Mark MARK mark;
#if STREAKED
out Path { vec4 earlier; vec4 earliest; } path;  // in clip space
#endif

float palette_place() {
    float place = 0.0;
#if SHADE_WIDTH > 0
    float value = SHADE_WIDTH == 1 ? shade_value.x : length(shade_value);
    place = pow(max((value - shade.x) / shade.y, 1e-20), shade.z);
#endif
    return cyclic ? fract(place + shade.w) : place + shade.w;
}

void main() {
    vec4 clip = to_clip(position);
    bool shown = clip.w > NEAREST_DEPTH;
    float across = diameter;
#if SCALED
    across = clamp(diameter * pow(max(scale_value, 1e-30), scale.x), scale.y, scale.z);
#endif
#if FILTERED
    shown = shown && only_value >= only.x && only_value <= only.y;
#endif
#if STREAKED
    shown = shown && distance(position, earlier) <= longest;
    path.earlier = to_clip(earlier);
    path.earliest = distance(earlier, earliest) <= longest && earlier != earliest
        ? to_clip(earliest) : 2.0 * path.earlier - clip;
#endif
    float radius = 0.5 * across * pixels_per_unit / clip.w;
    mark.color = vec4(palette_color(palette_place()), 1.0) * (brightness * gain);
    mark.shape = vec3(to_pixel(clip), shown ? radius : -1.0);
    gl_Position = shown ? clip : vec4(2.0, 2.0, 2.0, 1.0);
    gl_PointSize = 2.0 * disc_reach(radius);
}
