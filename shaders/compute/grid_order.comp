#version 430
// Puts the particles of each cell in the order of their rows, which are their fourth components.
// A sum of floats over the cells then comes out the same on every run.
#define OWN_CELL_ONLY
#include "lib/neighbors.glsl"
#include "lib/carried.glsl"

layout(std430) writeonly buffer Particles { vec4 particles[]; };

void main() {
    int query = own_query(), lower_rows = 0;
    if (query < 0) return;
    vec4 own = texelFetch(sorted, first_particle + query);
    look_around(vecN(own));
    BEGIN_TURNS
        for (int nth = 0; nth < CANDIDATES_AT_ONCE; nth++) {
            take_candidate(nth);
            lower_rows += int(is_candidate && other.w < own.w);
        }
    END_TURNS
    JOIN_THREADS(lower_rows, SUM);
    if (!has_result(query)) return;
    int slot = int(texelFetch(cell_start, cell_index(vecN(own))).x) + lower_rows;
    particles[slot] = own;
    carry(first_particle + query, slot);
}
