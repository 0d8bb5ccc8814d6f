#version 430
// Counts the crowded points of the whole-number lattice, within a list of square tiles.
#define OWN_QUERIES
#include "lib/neighbors.glsl"
#ifndef MORE_THAN
#define MORE_THAN 14
#define TILE 16
#endif

PER_WORLD ivec2 lattice_size;
PER_WORLD int first_tile;
PER_WORLD float reach;

uniform isamplerBuffer tiles;                        // the first point of each
layout(std430) buffer Crowded { uint crowded[]; };  // by world

void main() {
    int query = own_query(), within_reach = 0;
    if (query < 0) return;
    ivec2 point = texelFetch(tiles, first_tile + query / (TILE * TILE)).xy;
    point += ivec2(query % TILE, query / TILE % TILE);
    look_around(vec2(min(point, lattice_size - 1)));
    BEGIN_TURNS
        for (int nth = 0; nth < CANDIDATES_AT_ONCE; nth++) {
            take_candidate(nth);
            vec2 offset = offset_to(other, origin);
            within_reach += int(is_candidate && dot(offset, offset) < reach * reach);
        }
    END_TURNS
    JOIN_THREADS(within_reach, SUM);
    bool counts = within_reach > MORE_THAN && all(lessThan(point, lattice_size));
    if (has_result(query) && counts) atomicAdd(crowded[world_index()], 1u);
}
