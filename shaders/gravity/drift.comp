#version 430
// Moves each body to where the forces are taken.
#include "lib/thread.glsl"
#include "gravity/motion.glsl"

void main() {
    uint row = thread_index();
    if (row >= thread_count) return;
    real4 body = bodies[row];
    bodies[row] = real4(body.xyz + first_drift * motions[row].xyz, body.w);
}
