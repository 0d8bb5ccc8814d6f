#version 430
// Counts the live cells, and those that differ in the next generation.
#include "lib/thread.glsl"

uniform usamplerBuffer board;
uniform usamplerBuffer next;
uniform int blocks;
layout(std430) buffer Tally { int population; int activity; };

void main() {
    if (thread_index() >= thread_count) return;
    ivec4 alive = ivec4(0), changing = ivec4(0);
    for (int i = int(thread_index()); i < blocks; i += int(thread_count)) {
        uvec4 cells = texelFetch(board, i);
        alive += bitCount(cells);
        changing += bitCount(cells ^ texelFetch(next, i));
    }
    atomicAdd(population, alive.x + alive.y + alive.z + alive.w);
    atomicAdd(activity, changing.x + changing.y + changing.z + changing.w);
}
