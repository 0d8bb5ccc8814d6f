#version 430
// Sums over the bodies. TOTAL says of what.
#include "lib/reduce.glsl"
#include "gravity/motion.glsl"
#define MOMENT 0
#define MOMENTUM_AND_ENERGY 1
#define ANGULAR_MOMENTUM 2
#ifndef TOTAL
#define TOTAL MOMENTUM_AND_ENERGY
#endif

uniform double g;

layout(std430) readonly buffer Field { real4 field[]; };

dvec4 term(uint row) {
#if TOTAL == MOMENT
    return moment_of(bodies[row]);
#else
    dvec4 body = dvec4(bodies[row]);
    dvec3 velocity = dvec3(motions[row].xyz);
#if TOTAL == MOMENTUM_AND_ENERGY
    // Half the potential, because each pair is met from both sides.
    return body.w * dvec4(velocity, 0.5 * (dot(velocity, velocity) - g * double(field[row].w)));
#else
    return body.w * dvec4(cross(body.xyz, velocity), 0.0);
#endif
#endif
}
