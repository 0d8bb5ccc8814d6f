#version 430
// Adds up speeds, neighbors, and neighbors of a particle's own species.
#include "particle_life/rules.glsl"

layout(std430) buffer Tally { uvec2 totals[3]; };  // 64 bits each: low word, high word

ivec4 pair(vec2 offset, vec4 other) {
    bool near = length(offset) <= rule_for(other).y && other.w != self.w;
    return ivec4(near, near && other.z == self.z, 0, 0);
}

void add_to(int total, uint low, uint high) {
    if (atomicAdd(totals[total].x, low) > ~low) high++;
    if (high > 0u) atomicAdd(totals[total].y, high);
}

void finish(int query, ivec4 sum) {
    float speed = length(motion[int(self.w)].zw) / 256.0;  // so that it is counted in 2^-24ths
    add_to(0, uint(fract(speed) * 4294967296.0), uint(speed));
    add_to(1, uint(sum.x), 0u);
    add_to(2, uint(sum.y), 0u);
}
