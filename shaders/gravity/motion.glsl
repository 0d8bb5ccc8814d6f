// The bodies, and the integrators: both are a drift, a kick and a drift. Euler's first drift is 0.
#include "lib/real.glsl"

uniform real first_drift;  // times, which add up to dt
uniform real last_drift;
uniform real g_dt;

layout(std430) buffer Bodies { real4 bodies[]; };    // x, y, z, mass
layout(std430) buffer Motions { real4 motions[]; };  // velocity, color

dvec4 moment_of(real4 body) {
    return dvec4(body.xyz, 1.0) * double(body.w);
}

// From the sum of the moments. A world without mass stays where it is.
real3 center_of_mass(dvec4 moment) {
    return moment.w > 0.0 ? real3(moment.xyz / moment.w) : real3(0.0);
}
