// The bodies, and the integrators: both are a drift, a kick and a drift. Euler's first drift is 0.
#include "lib/thread.glsl"
#include "lib/real.glsl"
#include "lib/rows.glsl"
#ifndef TIDES
#define TIDES 1
#endif
#ifndef FEW
#define FEW 32
#endif

PER_WORLD real first_drift;  // times, which add up to dt
PER_WORLD real last_drift;
PER_WORLD real g_dt;
PER_WORLD real tide_scale;  // times a body's sum of m / r^3, it passes 1 where dt is too long

layout(std430) buffer Bodies { real4 bodies[]; };    // x, y, z, mass
layout(std430) buffer Motions { real4 motions[]; };  // velocity, color

// Whether this thread has a body to step. Few bodies are left to few.comp.
bool is_one_of_many() {
    return count > FEW && int(thread_index()) < count;
}

int own_row() {
    return first_row + int(thread_index());
}

// Two bodies as one at their center of mass. Unlike a sum of moments, this can't overflow.
real4 joined(real4 a, real4 b) {
    if (a.w == 0.0) return b.w == 0.0 ? real4(0.0) : b;
    real4 heavy = a.w < b.w ? b : a, light = a.w < b.w ? a : b;
    precise real mass = a.w + b.w;
    precise real3 center = heavy.xyz + light.w / mass * (light.xyz - heavy.xyz);
    return real4(center, mass);
}
