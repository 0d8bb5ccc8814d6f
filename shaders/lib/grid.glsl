// The cells of the neighbor grid. Without WRAP they repeat across space, so that it has no edge.
#include "lib/thread.glsl"
#ifndef WRAP
#define WRAP 1
#endif
// With PAIRED, one sorted vec4 holds x and y of two particles, and the next holds the rest of them.
#ifndef PAIRED
#define PAIRED 0
#endif
#ifndef DIMENSIONS
#define DIMENSIONS 2
#endif

// A particle is a vec4 that begins with its position, so `vecN(particle)` is that position.
#if DIMENSIONS == 2
#define vecN vec2
#define ivecN ivec2
#else
#define vecN vec3
#define ivecN ivec3
#endif

PER_WORLD vecN world;
PER_WORLD ivecN cells;
PER_WORLD vecN cells_per_unit;
PER_WORLD int first_cell;
PER_WORLD int first_particle;
#ifdef BIRTHS
#include "lib/live_count.glsl"
int particle_count = live_count();
#else
PER_WORLD int particle_count;
#endif

layout(std430) buffer CellCounts { uint cell_counts[]; };

ivecN cell_of(vecN position) {
    precise vecN scaled = position * cells_per_unit;
#if WRAP
    return clamp(ivecN(scaled), ivecN(0), cells - 1);
#else
    ivecN cell = ivecN(floor(clamp(scaled, -1e9, 1e9)));
    // % is undefined for negative numbers, so mirror those.
    ivecN negative = cell >> 31;
    return (((cell ^ negative) % cells) ^ negative) + (cells & negative);
#endif
}

int index_of(ivecN cell) {
#if DIMENSIONS == 3
    cell.y += cell.z * cells.y;
#endif
    return first_cell + cell.y * cells.x + cell.x;
}

int cell_index(vecN position) {
    return index_of(cell_of(position));
}

// Counts a particle for the next sort.
void count_in_cell(vecN position) {
    atomicAdd(cell_counts[cell_index(position)], 1u);
}
