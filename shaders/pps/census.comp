#version 430
// Counts the particles of cells and of spores.
#include "pps/sense.glsl"

layout(std430) buffer Tally { uint in_cells; uint in_spores; };

void finish(int query, ivec4 sum) {
    int kind = kind_of(sum);
    if (kind == BLUE || kind == YELLOW) atomicAdd(in_cells, 1u);
    if (kind == MAGENTA) atomicAdd(in_spores, 1u);
}
