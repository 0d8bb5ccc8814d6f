#version 430
// Adds the new discs to their cells' lists, and makes the cells around them near.
#include "dla/cells.glsl"

layout(std430) buffer Discs { vec4 discs[]; };  // (x, y, next in the cell's list, row)
layout(std430) readonly buffer Lineage { ivec4 lineage[]; };
layout(std430) buffer Lists { int lists[]; };   // each cell's first row, plus 1
layout(std430) buffer Nearness { int nearness[]; };

uniform int skipped;  // new discs that earlier dispatches took

void occupy(ivec2 finest) {
    for (int level = 0; level < LEVELS; level++) {
        ivec2 cell = finest >> (2 * level);
        int side = side_of(level), column = cell.x + BORDER;
        if (column < SIGHT || column >= side - SIGHT) continue;  // an image that no walker sees
        int center = index_of(cell, level);
        // Whoever was here first takes care of this level and of all coarser ones.
        if (atomicMax(nearness[center], OCCUPIED) == OCCUPIED) return;
        for (int y = -SIGHT; y <= SIGHT; y++) {
            for (int x = -SIGHT; x <= SIGHT; x++) {
                ivec2 gap = max(abs(ivec2(x, y)) - 1, 0);
                int near = SIGHT * SIGHT - gap.x * gap.x - gap.y * gap.y;
                if (near > nearness[center + y * side + x]) {
                    atomicMax(nearness[center + y * side + x], near);
                }
            }
        }
    }
}

void main() {
    int row = first_new + skipped + int(thread_index());
    if (thread_index() >= thread_count || row >= disc_count) return;
    vec2 position = discs[row].xy;
    ivec2 cell = cell_of(position);
    int next = atomicExchange(lists[index_of(wrapped_cell(cell), 0)], row + 1) - 1;
    discs[row].zw = vec2(next, row);
    atomicMax(extent_bits, floatBitsToInt(reach_of(position)));
    atomicMax(last_arrival, lineage[row].y);
    for (int image = -LINE; image <= LINE; image++) occupy(cell + ivec2(image * half_width, 0));
}
