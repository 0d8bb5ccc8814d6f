#version 430
// Many whole steps in one dispatch, for bodies so few that one group holds them all.
#include "lib/thread.glsl"
#include "lib/finite.glsl"
#include "gravity/motion.glsl"
#include "gravity/pull.glsl"

uniform uint steps;
uniform bool keep_centered;

shared real4 everyone[GROUP_SIZE];

void publish(real4 body) {
    barrier();
    everyone[gl_LocalInvocationID.x] = body;
    barrier();
}

void main() {
    uint row = gl_LocalInvocationID.x;
    bool living = row < thread_count;
    uint others = living ? thread_count : 0u;  // spare threads only keep the barriers company
    real4 body = living ? bodies[row] : real4(0.0);
    real4 motion = living ? motions[row] : real4(0.0);

    for (uint taken = 0u; taken < steps; taken++) {
        body.xyz += first_drift * motion.xyz;
        publish(body);
        real3 field = real3(0.0);
        for (uint other = 0u; other < others; other++) field += pull(body.xyz, everyone[other]).xyz;
        motion.xyz += g_dt * field;
        body.xyz += last_drift * motion.xyz;
        if (keep_centered) {
            publish(body);
            dvec4 moment = dvec4(0.0);
            for (uint other = 0u; other < others; other++) moment += moment_of(everyone[other]);
            body.xyz -= center_of_mass(moment);
        }
        require_finite(body.xyz, taken);
        require_finite(motion.xyz, taken);
    }
    if (living) {
        bodies[row] = body;
        motions[row] = motion;
    }
}
