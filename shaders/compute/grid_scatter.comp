#version 430
// Copies each particle into its cell's range, counting the cell back down to zero.
#include "lib/thread.glsl"
#include "lib/grid.glsl"

uniform samplerBuffer particles;
uniform usamplerBuffer cell_start;
layout(std430) writeonly buffer Sorted { vec4 sorted[]; };

void main() {
    uint i = thread_index();
    if (i >= thread_count) return;
    vec4 particle = texelFetch(particles, int(i));
    int cell = cell_index(particle.xy);
    uint left = atomicAdd(cell_counts[cell], ~0u);
    sorted[texelFetch(cell_start, cell).x + left - 1u] = particle;
}
