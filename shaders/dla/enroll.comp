#version 430
// Adds the new discs to their cells' lists, and makes the cells around them near.
#include "dla/cells.glsl"

layout(std430) buffer Discs { vec4 discs[]; };  // (x, y, row)
layout(std430) readonly buffer Lineage { ivec4 lineage[]; };
layout(std430) buffer Lists { int lists[]; };   // each cell's first entry, plus 1
layout(std430) writeonly buffer NextEntries { int next_entries[]; };
layout(std430) buffer Nearness { int nearness[]; };

uniform int skipped;  // new discs that earlier dispatches took

const uint WINDOW = uint(2 * SIGHT + 1);

void occupy(ivec2 finest) {
    for (int level = 0; level < LEVELS; level++) {
        ivec2 cell = finest >> (2 * level);
        int side = side_of(level), column = cell.x + BORDER;
        if (column < SIGHT || column >= side - SIGHT) continue;  // an image that no walker sees
        int center = index_of(cell, level);
        // Whoever was here first takes care of this level and of all coarser ones.
        if (atomicMax(nearness[center], OCCUPIED) == OCCUPIED) return;
        for (uint nth = 0u; nth < WINDOW * WINDOW; nth++) {
            ivec2 offset = ivec2(nth % WINDOW, nth / WINDOW) - SIGHT;
            ivec2 gap = max(abs(offset) - 1, 0);
            int near = SIGHT * SIGHT - gap.x * gap.x - gap.y * gap.y;
            atomicMax(nearness[center + offset.y * side + offset.x], near);
        }
    }
}

void main() {
    int row = first_new + skipped + int(thread_index());
    if (thread_index() >= thread_count || row >= disc_count) return;
    vec2 position = discs[row].xy;
    ivec2 cell = cell_of(position);
    for (int nth = 0; nth < ENTRIES; nth++) {
        ivec2 beside = cell + ivec2(nth % 3, nth / 3) - 1;
        vec2 gap = max(abs(vec2(2 * beside + 1 - half_width) - position) - 1.0, 0.0);
        if (length(gap) > LISTED_WITHIN) continue;
        int entry = ENTRIES * row + nth;
        next_entries[entry] = atomicExchange(lists[index_of(wrapped_cell(beside), 0)], entry + 1) - 1;
    }
    discs[row].z = float(row);
    atomicMax(extent_bits, floatBitsToInt(reach_of(position)));
    atomicMax(last_arrival, lineage[row].y);
    for (int image = -LINE; image <= LINE; image++) occupy(cell + ivec2(image * half_width, 0));
}
