// A rule's cells: for each world, a plane of words for each component of each array.
#include "lib/thread.glsl"
#ifndef COLUMNS
#define COLUMNS 64
#define ROWS 32
#define PLANES 2
#endif

const int CELL_COUNT = COLUMNS * ROWS;

uniform usamplerBuffer cells_by_word;

int first_word(int plane) { return (world_index() * PLANES + plane) * CELL_COUNT; }
int number_of(ivec2 cell) { return cell.y * COLUMNS + cell.x; }

uint cell_word(int plane, int number) {
    return texelFetch(cells_by_word, first_word(plane) + number).x;
}
