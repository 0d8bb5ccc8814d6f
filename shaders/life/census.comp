#version 430
// Counts the live cells, and those that differ in the next generation.
#include "lib/thread.glsl"

uniform usamplerBuffer board;
uniform usamplerBuffer next;
uniform int words;
layout(std430) buffer Tally { int population; int activity; };

void main() {
    if (thread_index() >= thread_count) return;
    ivec2 sum = ivec2(0);
    for (int i = int(thread_index()); i < words; i += int(thread_count)) {
        uint word = texelFetch(board, i).x;
        sum += bitCount(uvec2(word, word ^ texelFetch(next, i).x));
    }
    atomicAdd(population, sum.x);
    atomicAdd(activity, sum.y);
}
