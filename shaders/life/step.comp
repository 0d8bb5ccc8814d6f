#version 430
// One generation. A thread walks down a strip that is one block of 128 cells wide.
#include "lib/thread.glsl"
#include "life/rule.glsl"
#ifndef STRIP
#define STRIP 4
#define WRAP 1
#endif

uniform usamplerBuffer board;
uniform int columns;  // of blocks
uniform int rows;
uniform uvec4 edge_cell;    // in a row's last block, the bit of its last cell
uniform uvec4 edge_inside;  // and all bits up to it
layout(std430) writeonly buffer Next { uvec4 next[]; };

const uvec4 LAST_CELL = uvec4(0u, 0u, 0u, 0x80000000u);

Row row_at(int column, int y) {
    int start = (y < 0 ? rows - 1 : y < rows ? y : 0) * columns;
    bool first = column == 0, last = column == columns - 1;
    uint exists = WRAP == 1 || (y >= 0 && y < rows) ? ~0u : 0u;
    uvec4 here = texelFetch(board, start + column) & exists;
    uvec4 before = texelFetch(board, start + (first ? columns : column) - 1) & exists;
    uvec4 after = texelFetch(board, start + (last ? 0 : column + 1)) & exists;

    uvec4 seam = WRAP == 1 ? edge_cell : uvec4(0u);
    uvec4 left = here << 1 | uvec4(0u, here.xyz >> 31);
    uvec4 right = here >> 1 | uvec4(here.yzw << 31, 0u);
    left.x |= uint((before & (first ? seam : LAST_CELL)) != uvec4(0u));
    right |= (last ? seam : LAST_CELL) & -(after.x & 1u);
    return Row(here, added(left, here, right));
}

void main() {
    if (thread_index() >= thread_count) return;
    int column = int(thread_index()) % columns, top = int(thread_index()) / columns * STRIP;
    uvec4 inside = column == columns - 1 ? edge_inside : uvec4(~0u);

    Row above = row_at(column, top - 1), middle = row_at(column, top);
    for (int y = top; y < min(top + STRIP, rows); y++) {
        Row below = row_at(column, y + 1);
        next[y * columns + column] = outcome(above, middle, below) & inside;
        above = middle;
        middle = below;
    }
}
