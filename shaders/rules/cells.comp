#version 430
// One stage of a rule's cells. Its own code is at the very end.
// A thread takes a unit of one cell, or of four side by side. With VISITING it takes a particle
// instead, and works as the cell under that.
#include "rules/stage.glsl"
#include "rules/planes.glsl"
#ifndef UNIT_CELLS
#define UNIT_CELLS 4
#define WRAP 1
#define VISITING 0
#define HERE_SLOTS 1  // the words of a cell's totals over its particles
#define TURNS 1       // of the loop over the neighbors, and the weights of each
#define WEIGHTS 1
#define TILES 1       // planes of which a group keeps its surroundings in shared memory
#define REACH 5
#endif
#define CROWDED 0
#include "lib/join.glsl"

#if UNIT_CELLS == 4
#define UNIT uvec4
#define PART(unit, nth) unit[(nth) & 3]
#define UNITS_ON(nth) ((nth) >> 2)
#else
#define UNIT uint
#define PART(unit, nth) unit
#define UNITS_ON(nth) (nth)
#endif

const ivec2 UNITS = ivec2(COLUMNS / UNIT_CELLS, ROWS);

uniform int first_thread;  // of this dispatch
uniform usamplerBuffer cells_by_unit;

ivec2 unit;  // this thread's
bool is_sent;
ivec3 turn;  // the offset of four neighbors side by side, and a bit for each that counts

int everyone() { return CELL_COUNT; }
bool has_result(int query) { return is_sent; }
int unit_number(ivec2 place) { return place.y * UNITS.x + place.x; }
ivec2 own_cell(int nth) { return ivec2(unit.x * UNIT_CELLS + nth, unit.y); }

// For places less than one side beyond an edge.
ivec2 across_edges(ivec2 place, ivec2 sides) {
    return place + (sides & (place >> 31)) - (sides & ((sides - 1 - place) >> 31));
}

ivec2 cell_beside(int nth) { return across_edges(own_cell(nth) + turn.xy, ivec2(COLUMNS, ROWS)); }

bool is_beside(int nth, int k) {
    uvec2 cell = uvec2(own_cell(nth + k) + turn.xy);
    return (turn.z >> k & 1) == 1 && (WRAP == 1 || cell.x < uint(COLUMNS) && cell.y < uint(ROWS));
}

UNIT unit_at(int plane, ivec2 place) {
    return UNIT(texelFetch(cells_by_unit, first_word(plane) / UNIT_CELLS + unit_number(place)));
}

uint own_word(int plane, int nth) { return PART(unit_at(plane, unit), nth); }

#if TILES
const int BLOCK = 16;  // threads along each side of a group
const ivec2 RIM = ivec2((REACH + 3) / 4 * 4 / UNIT_CELLS + 4 / UNIT_CELLS, REACH), TILE = BLOCK + 2 * RIM;
const int BLOCKS_ACROSS = (UNITS.x + BLOCK - 1) / BLOCK;
shared UNIT tiles[TILES][TILE.x * TILE.y];
ivec2 in_block;

void load_tile(int tile, int plane) {
    for (int nth = int(gl_LocalInvocationID.x); nth < TILE.x * TILE.y; nth += GROUP_SIZE) {
        ivec2 place = unit - in_block - RIM + ivec2(nth % TILE.x, nth / TILE.x);
        tiles[tile][nth] = unit_at(plane, (place + RIM * UNITS) % UNITS);
    }
}

void finish_tiles() { barrier(); }

uint other_word(int plane, int tile, int nth) {
    ivec2 place = in_block + RIM + ivec2(UNITS_ON(turn.x) + UNITS_ON(nth), turn.y);
    return PART(tiles[tile][place.y * TILE.x + place.x], nth);
}
#else
void load_tile(int tile, int plane) {}
void finish_tiles() {}

uint other_word(int plane, int tile, int nth) {
    ivec2 place = unit + ivec2(UNITS_ON(turn.x) + UNITS_ON(nth), turn.y);
    return PART(unit_at(plane, across_edges(place, UNITS)), nth);
}
#endif

uniform isamplerBuffer turns;
uniform samplerBuffer weights;  // what depends only on the offset, by world, turn and weight
int nth_turn;

vec4 weights_of(int nth) {
    return texelFetch(weights, (world_index() * TURNS + nth_turn) * WEIGHTS + nth);
}

#define BEGIN_TURNS nth_turn = 0; do { turn = texelFetch(turns, nth_turn).xyz;
#define END_TURNS } while (++nth_turn < TURNS);

#include "rules/deposits.glsl"

#if VISITING
PER_WORLD int first_particle;
PER_WORLD float cell_size;
uniform samplerBuffer particles;
#include "lib/carried.glsl"
#include "rules/rows.glsl"

vec4 visitor;
int visitor_slot;

// As in `me.cell()`. On a torus, rounding may give the far edge, but nothing beyond.
int cell_under(float place, int cells) {
    float cell = floor(quotient(place, cell_size));
    return WRAP == 1 && cell >= float(cells) ? 0 : int(clamp(cell, 0.0, float(cells - 1)));
}
#elif !PUTS_TERMS
layout(std430) writeonly buffer NewCells { UNIT new_cells[]; };

void store_plane(int plane, UNIT words) {
    new_cells[first_word(plane) / UNIT_CELLS + unit_number(unit)] = words;
}
#endif

void main() {
    int thread = first_thread + int(thread_index());
    is_sent = thread_index() < thread_count;
#if VISITING
    if (!is_sent || thread >= live_count()) return;
    visitor_slot = first_particle + thread;
    visitor = texelFetch(particles, visitor_slot);
    unit = ivec2(cell_under(visitor.x, COLUMNS), cell_under(visitor.y, ROWS));
#elif TILES
    int block = thread / GROUP_SIZE;
    in_block = ivec2(thread % BLOCK, thread / BLOCK % BLOCK);
    unit = BLOCK * ivec2(block % BLOCKS_ACROSS, block / BLOCKS_ACROSS) + in_block;
    is_sent = is_sent && all(lessThan(unit, UNITS));
#else
    if (!is_sent) return;
    unit = ivec2(uint(thread) % uint(UNITS.x), uint(thread) / uint(UNITS.x));
#endif
    update(thread);
}
