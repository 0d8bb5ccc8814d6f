#version 430
// Moves the center of mass to the origin.
#include "lib/thread.glsl"
#include "gravity/motion.glsl"

layout(std430) readonly buffer Moment { dvec4 moment; };

void main() {
    uint row = thread_index();
    if (row < thread_count) bodies[row] -= real4(center_of_mass(moment), 0.0);
}
