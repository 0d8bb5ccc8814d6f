#version 430
// One step of a rule. Its own code is at the very end.
#include "rules/particle.glsl"
#include "lib/finite.glsl"

layout(std430) writeonly buffer Particles { vec4 particles[]; };

void check(vec3 value) { require_finite(value, 0u); }
void check(vec2 value) { check(value.xyx); }
void check(float value) { check(vec3(value)); }

void check_limits(vec3 value, float least, float most) {
    if (any(lessThan(value, vec3(least))) || any(greaterThan(value, vec3(most)))) note_bad_step(0u);
}
void check_limits(vec2 value, float least, float most) { check_limits(value.xyx, least, most); }
void check_limits(float value, float least, float most) { check_limits(vec3(value), least, most); }

// A particle that has blown up stays where it was, or all such would crowd into one cell.
void store_particle(int slot, vec4 old, vec4 particle) {
    vec3 place = DIMENSIONS == 3 ? particle.xyz : particle.xyx;
    check(place);
    vecN position = vecN(is_finite(place) ? particle : old);
#if WRAP
    position = wrapped(position);
#endif
    particles[slot] = vec4(position.xy, DIMENSIONS == 3 ? position[DIMENSIONS - 1] : particle.z, old.w);
#if !ALL_PAIRS
    count_in_cell(position);
#endif
}
