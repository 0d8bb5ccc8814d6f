#version 430
// Counts the particles of each cell.
#include "lib/thread.glsl"
#include "lib/grid.glsl"

uniform samplerBuffer particles;

void main() {
    uint i = thread_index();
    if (i < thread_count) enroll(texelFetch(particles, int(i)).xy);
}
