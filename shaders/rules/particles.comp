#version 430
// One stage of a rule's particles. Its own code is at the very end.
#include "lib/neighbors.glsl"
#include "lib/carried.glsl"
#include "rules/stage.glsl"
#include "rules/rows.glsl"

PER_WORLD float reach;

int everyone() { return particle_count; }

// Past the last particle, a thread works on that one again, and keeps no result.
int slot_of(int query) {
    return first_particle + (QUERIES_PER_THREAD == 1 && SHARED_TILE == 0 ? query : max(min(query, query_count - 1), 0));
}

vecN offset_from(vec4 own) {
    return offset_to(other, ALL_PAIRS == 1 ? vecN(own) : origin);
}

bool is_neighbor(int own_slot, vecN offset) {
    precise float squared = dot(offset, offset);
    return is_candidate && other_slot != own_slot && (ALL_PAIRS == 1 || squared < reach * reach);
}

#if !PUTS_TERMS
layout(std430) writeonly buffer Particles { vec4 particles[]; };
#if ROW_FLOAT_VECTORS
layout(std430) writeonly buffer NewRowFloats { vec4 new_row_floats[]; };
#endif
#if ROW_INT_VECTORS
layout(std430) buffer NewRowInts { ivec4 new_row_ints[]; };
#endif

// A particle that has blown up stays where it was, or all such would crowd into one cell.
void store_particle(int slot, vec4 old, vec4 particle) {
    vecN position = vecN(is_finite(DIMENSIONS == 3 ? particle.xyz : particle.xyx) ? particle : old);
    particles[slot] = vec4(position.xy, DIMENSIONS == 3 ? position[DIMENSIONS - 1] : particle.z, old.w);
#if !ALL_PAIRS
    count_in_cell(position);
#endif
}
#endif

void main() {
    int query = own_query();
    if (query >= 0) update(query);
}
