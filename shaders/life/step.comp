#version 430
// One generation. A thread walks down a strip one word wide, adding 32 cells at once bit by bit.
#include "lib/thread.glsl"
#ifndef STRIP
#define STRIP 4
#define WRAP 1
#define BIRTH 8      // bit n: a dead cell with n live neighbors is born
#define SURVIVAL 12  // bit n: a live one stays
#endif

uniform usamplerBuffer board;
uniform ivec2 size;
layout(std430) writeonly buffer Next { uint next[]; };

int words, column;
int last_bit;  // of the last word in a row

// The two binary digits of a + b + c, in each of 32 places.
uvec2 added(uint a, uint b, uint c) {
    return uvec2(a ^ b ^ c, (a & b) | ((a ^ b) & c));
}

// This thread's word of a row, and the digits of the sum of each cell and the two beside it.
uvec3 row_sums(int y) {
    int row = (y < 0 ? size.y - 1 : y < size.y ? y : 0) * words;
    bool first = column == 0, last = column == words - 1;
    uint here = texelFetch(board, row + column).x;
    uint left = texelFetch(board, row + (first ? words : column) - 1).x;
    uint right = texelFetch(board, row + (last ? 0 : column + 1)).x;
    left = first ? (left >> last_bit) * uint(WRAP) : left >> 31;
    right = last ? (right & uint(WRAP)) << last_bit : right << 31;
    uvec3 sums = uvec3(here, added((here << 1) | left, here, (here >> 1) | right));
    return WRAP == 1 || (y >= 0 && y < size.y) ? sums : uvec3(0u);
}

// The rule is constant, so the compiler keeps only the totals that it names.
uint outcome(uvec3 above, uvec3 middle, uvec3 below) {
    uvec2 ones = added(above.y, middle.y, below.y), twos = added(above.z, middle.z, below.z);
    uint carry = ones.y & twos.x;
    uvec4 digits = uvec4(ones.x, ones.y ^ twos.x, twos.y ^ carry, twos.y & carry);
    uint alive = 0u;
    for (int total = 0; total <= 9; total++) {  // of the nine cells, the middle one among them
        uvec4 same = digits ^ uvec4((ivec4(total) >> ivec4(0, 1, 2, 3) & 1) - 1);
        uint cells = same.x & same.y & same.z & same.w;
        if ((BIRTH >> total & 1) == 1) alive |= cells & ~middle.x;
        if ((SURVIVAL << 1 >> total & 1) == 1) alive |= cells & middle.x;
    }
    return alive;
}

void main() {
    if (thread_index() >= thread_count) return;
    words = (size.x + 31) >> 5;
    last_bit = (size.x - 1) & 31;
    int strip = int(thread_index()) / words, top = strip * STRIP;
    column = int(thread_index()) - strip * words;
    uint on_board = column == words - 1 ? ~0u >> (31 - last_bit) : ~0u;

    uvec3 above = row_sums(top - 1), middle = row_sums(top);
    for (int y = top; y < min(top + STRIP, size.y); y++) {
        uvec3 below = row_sums(y + 1);
        next[y * words + column] = outcome(above, middle, below) & on_board;
        above = middle;
        middle = below;
    }
}
