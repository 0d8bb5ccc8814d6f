#version 430
// heading += alpha + beta N sign(R - L), then a move along the new heading.
#include "pps/sense.glsl"

// Angles as 64-bit fractions of a turn (high word, low word), so that beta N is exact for any N.
uniform uvec2 alpha;
uniform uvec2 beta;
uniform float speed;

layout(std430) writeonly buffer Particles { vec4 particles[]; };
layout(std430) writeonly buffer Sensed { ivec2 sensed[]; };  // (neighbors, kind)

void finish(int query, ivec4 sum) {
    uint carry, unused;
    umulExtended(beta.y, uint(sum.x), carry, unused);
    uint turn = alpha.x + (beta.x * uint(sum.x) + carry) * uint(sign(2 * sum.y - sum.x));
    float heading = self.z + float(int(turn)) * (TAU / 4294967296.0);
    if (heading < 0.0) heading += TAU;
    if (heading >= TAU) heading -= TAU;

    vec2 position = self.xy + speed * direction(heading);
#if WRAP
    position = wrapped(position);
#endif
    particles[query] = vec4(position, heading, self.w);
    sensed[query] = ivec2(sum.x, kind_of(sum));
    enroll(position);
}
