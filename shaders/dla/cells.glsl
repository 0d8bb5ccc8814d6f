// Square cells at several levels: 2 units wide at level 0, and 4 times as wide at each next one.
#include "dla/world.glsl"
#ifndef LEVELS
#define LEVELS 5
#define SIGHT 5
#endif

// A cell's nearness is SIGHT^2 less its squared gap to an occupied cell, counted in cells.
const int OCCUPIED = SIGHT * SIGHT + 1;
const int BORDER = 2 * SIGHT + 1;  // cells around the world, of which the outermost stay empty

// A cell of level 0 lists each disc that a move of 1 could touch, if its middle lies in the cell.
const float LISTED_WITHIN = 1.51;
const int ENTRIES = 9;  // for each disc: its own cell and those around it

uniform int level_start[LEVELS];

layout(rgba32f) FRESH uniform imageBuffer discs;  // (x, y, row)
layout(r32i) FRESH uniform iimageBuffer lists;    // each cell's first entry, plus 1
layout(r32i) FRESH uniform iimageBuffer next_entries;
layout(r32i) FRESH uniform iimageBuffer nearness;

ivec2 cell_of(vec2 position) {
    return (ivec2(floor(position)) + half_width) >> 1;
}

int side_of(int level) {
    return (half_width >> (2 * level)) + 2 * BORDER;
}

int index_of(ivec2 cell, int level) {
    ivec2 padded = clamp(cell + BORDER, 0, side_of(level) - 1);
    return level_start[level] + padded.y * side_of(level) + padded.x;
}

// Over a line, the cell of level 0 that one a little past either edge stands for.
ivec2 wrapped_cell(ivec2 cell) {
#if LINE
    cell.x += cell.x < 0 ? half_width : cell.x >= half_width ? -half_width : 0;
#endif
    return cell;
}
