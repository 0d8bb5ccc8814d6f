// The light of one sample: what is there now, in front of the trails.
#ifndef TRAILS
#define TRAILS 1
#endif

uniform sampler2D scene;
uniform sampler2D trails;
uniform float trail_scale;

vec4 light_at(ivec2 texel) {
    vec4 now = texelFetch(scene, texel, 0);
#if TRAILS
    vec4 trail = texelFetch(trails, texel, 0) * trail_scale;
    // A trail only tops the light up, so a mark is no brighter for lying on its own trail.
    now += trail * max(1.0 - now.a / max(trail.a, 1e-20), 0.0);
#endif
    return now;
}
