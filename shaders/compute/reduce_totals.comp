#version 430
// One group adds up the totals of the groups of an earlier pass.
#include "lib/reduce.glsl"

layout(std430) readonly buffer Parts { dvec4 parts[]; };

dvec4 term(uint row) {
    return parts[row];
}
