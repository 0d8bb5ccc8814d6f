// The color of a field at a pixel, from what `field.frag` has prepared.
#include "render/field.glsl"

uniform sampler2D ground;
uniform vec4 ground_view;    // the camera's center in cells; cells per unit; pixels per cell
uniform float ground_level;  // of detail, where cells are smaller than pixels

vec4 blended(vec2 place) {
    return textureLod(ground, place / vec2(cell_count), ground_level);
}

vec4 prepared_at(vec2 place) {
#if GROUND == CUBIC  // a B-spline from four blended samples (Sigg and Hadwiger, 2005)
    vec2 center = floor(place - 0.5) + 0.5, t = place - center, u = 1.0 - t;
    vec2 first = u * u * u / 6.0, last = t * t * t / 6.0;
    vec2 second = 2.0 / 3.0 - t * t + 3.0 * last, share = 1.0 - first - second;
    vec2 low = center - first / (1.0 - share), high = center + 1.0 + last / share;
    vec4 top = mix(blended(low), blended(vec2(high.x, low.y)), share.x);
    return mix(top, mix(blended(vec2(low.x, high.y)), blended(high), share.x), share.y);
#elif GROUND == CRISP  // two cells blend only within the pixel on their edge
    vec2 edge = floor(place + 0.5);
    return blended(edge + clamp((place - edge) * max(ground_view.w, 1.0), -0.5, 0.5));
#else
    return blended(place);
#endif
}

// With the share of the pixel that the field covers. `offset` is from the camera's center.
vec4 ground_at(vec2 offset) {
    vec2 place = ground_view.xy + offset * ground_view.z;
    vec2 inside = clamp(min(place, vec2(cell_count) - place) * ground_view.w + 0.5, 0.0, 1.0);
    vec4 prepared = prepared_at(place);
    vec3 color = GROUND == CRISP ? prepared.rgb : color_of(prepared.rgb);
    return vec4(RELIEF == 1 ? color * prepared.a : color, WRAPS == 1 ? 1.0 : inside.x * inside.y);
}
