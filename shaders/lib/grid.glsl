// The cells of the neighbor grid. Without WRAP they repeat across the plane, so that it has no edge.
#ifndef WRAP
#define WRAP 1
#endif

uniform vec2 world;
uniform ivec2 cells;
uniform vec2 cells_per_unit;

layout(std430) buffer CellCounts { uint cell_counts[]; };

ivec2 cell_of(vec2 position) {
    precise vec2 scaled = position * cells_per_unit;
#if WRAP
    return clamp(ivec2(scaled), ivec2(0), cells - 1);
#else
    ivec2 cell = ivec2(floor(clamp(scaled, -1e9, 1e9)));
    // % is undefined for negative numbers, so mirror those.
    ivec2 negative = cell >> 31;
    return (((cell ^ negative) % cells) ^ negative) + (cells & negative);
#endif
}

int cell_index(vec2 position) {
    ivec2 cell = cell_of(position);
    return cell.y * cells.x + cell.x;
}

// Counts a particle for the next sort.
void enroll(vec2 position) {
    atomicAdd(cell_counts[cell_index(position)], 1u);
}

// The same point of the torus, from 0 up to but never equal to its size.
vec2 wrapped(vec2 position) {
    vec2 inside = position - world * floor(position / world);
    inside += world * vec2(lessThan(inside, vec2(0.0)));
    return inside * vec2(lessThan(inside, world));
}
