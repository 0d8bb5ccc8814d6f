#version 430
// Gives each body a floating-point Morton code: the exponent of the smallest cube about the origin
// that holds it, then its cell among that cube's 2^18 to a side. Cells are fine near the origin
// and coarse far from it, so an escaping body costs the others no resolution.
#include "lib/thread.glsl"

uniform samplerBuffer bodies;
uniform samplerBuffer origin;
layout(std430) writeonly buffer Items { uvec4 items[]; };  // (low word, high word, row, unused)

// Interleaves three numbers of 10 bits.
uint morton(uvec3 cell) {
    cell = (cell | cell << 16) & 0x030000FFu;
    cell = (cell | cell << 8) & 0x0300F00Fu;
    cell = (cell | cell << 4) & 0x030C30C3u;
    cell = (cell | cell << 2) & 0x09249249u;
    return cell.x << 2 | cell.y << 1 | cell.z;
}

void main() {
    uint row = thread_index();
    if (row >= thread_count) return;
    vec3 offset = texelFetch(bodies, int(row)).xyz - texelFetch(origin, 0).xyz;
    uvec3 exponents = floatBitsToUint(offset) << 1 >> 24;  // biased by 127
    uint exponent = max(max(exponents.x, exponents.y), max(exponents.z, 16u));
    float cells_per_unit = uintBitsToFloat((270u - exponent) << 23);  // 2^17 / 2^(exponent - 126)
    uvec3 cell = uvec3(ivec3(floor(offset * cells_per_unit)) + (1 << 17)) & 0x3FFFFu;
    items[row] = uvec4(morton(cell & 1023u), exponent << 24 | morton(cell >> 10), row, 0u);
}
