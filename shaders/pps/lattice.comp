#version 430
// Counts the dense points in a band of the whole-number lattice.
#include "lib/neighbors.glsl"

uniform int columns;
uniform int first_row;
uniform float reach;
uniform int threshold;

layout(std430) buffer Tally { uint dense_points; };

vec2 begin(int query) {
    return vec2(query % columns, first_row + query / columns);
}

ivec4 pair(vec2 offset, vec4 other) {
    return ivec4(dot(offset, offset) < reach * reach, 0, 0, 0);
}

void finish(int query, ivec4 sum) {
    if (sum.x > threshold) atomicAdd(dense_points, 1u);
}
