// Adds a new disc to its cells' lists, and makes the cells around it near.
#include "dla/cells.glsl"
#include "dla/lineage.glsl"

const uint WINDOW = uint(2 * SIGHT + 1);

void occupy(ivec2 finest) {
    for (int level = 0; level < LEVELS; level++) {
        ivec2 cell = finest >> (2 * level);
        int side = side_of(level), column = cell.x + BORDER;
        if (column < SIGHT || column >= side - SIGHT) continue;  // an image that no walker sees
        int center = index_of(cell, level);
        // Whoever was here first takes care of this level and of all coarser ones.
        if (imageAtomicMax(nearness, center, OCCUPIED) == OCCUPIED) return;
        for (uint nth = 0u; nth < WINDOW * WINDOW; nth++) {
            ivec2 offset = ivec2(nth % WINDOW, nth / WINDOW) - SIGHT;
            ivec2 gap = max(abs(offset) - 1, 0);
            int near = SIGHT * SIGHT - gap.x * gap.x - gap.y * gap.y;
            imageAtomicMax(nearness, center + offset.y * side + offset.x, near);
        }
    }
}

void enroll(int row) {
    vec2 position = imageLoad(discs, row).xy;
    ivec2 cell = cell_of(position);
    for (int nth = 0; nth < ENTRIES; nth++) {
        ivec2 beside = cell + ivec2(nth % 3, nth / 3) - 1;
        vec2 gap = max(abs(vec2(2 * beside + 1 - half_width) - position) - 1.0, 0.0);
        if (length(gap) > LISTED_WITHIN) continue;
        int entry = ENTRIES * row + nth;
        int next = imageAtomicExchange(lists, index_of(wrapped_cell(beside), 0), entry + 1) - 1;
        imageStore(next_entries, entry, ivec4(next));
    }
    atomicMax(extent_bits, floatBitsToInt(reach_of(position)));
    atomicMax(last_arrival, lineage[row].y);
    for (int image = -LINE; image <= LINE; image++) occupy(cell + ivec2(image * half_width, 0));
}
