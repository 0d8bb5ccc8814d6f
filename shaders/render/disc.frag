#version 330
// An anti-aliased disc whose light is its true area, however few pixels it covers.
#include "render/mark.glsl"

in Mark MARK mark;
out vec4 light;

const float PI = 3.14159265;

void main() {
    float radius = mark.shape.z;
    float reach = disc_reach(radius);
    float away = distance(gl_FragCoord.xy, mark.shape.xy);
#if SOFT
    float bell = max(1.0 - away * away / (reach * reach), 0.0);
    float share = bell * bell * 3.0 / (reach * reach);
#else
    float drawn = reach - 0.5;
    float share = clamp(reach - away, 0.0, 1.0) / (drawn * drawn + 1.0 / 12.0);
#endif
    // Over so few pixels a round shape would twinkle as it moves. A tent's weights always sum to 1.
    vec2 tent = max(1.0 - abs(gl_FragCoord.xy - mark.shape.xy), 0.0);
    share = mix(PI * tent.x * tent.y, share, clamp(2.0 * reach - 2.4, 0.0, 1.0));
    light = mark.color * (share * radius * radius);
}
