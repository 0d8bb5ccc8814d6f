// What the code that is written from a trace builds on. That code is the function `update`.
#include "lib/neighbors.glsl"
#include "lib/carried.glsl"

#define NOT_A_NUMBER uintBitsToFloat(0x7FC00000u)
#define MOST_FLOAT uintBitsToFloat(0x7F800000u)  // infinity
#define LEAST_FLOAT uintBitsToFloat(0xFF800000u)
#define MOST_INT 0x7FFFFFFF
#define LEAST_INT (-0x7FFFFFFF - 1)

PER_WORLD float reach;

// Past the last particle, a thread works on that one again, and keeps no result.
int slot_of(int query) {
    return first_particle + (QUERIES_PER_THREAD == 1 && SHARED_TILE == 0 ? query : min(query, query_count - 1));
}

vecN offset_from(vec4 own) {
    return offset_to(other, ALL_PAIRS == 1 ? vecN(own) : origin);
}

bool is_neighbor(int own_slot, vecN offset) {
    precise float squared = dot(offset, offset);
    return is_candidate && other_slot != own_slot && (ALL_PAIRS == 1 || squared < reach * reach);
}

void update(int query);

void main() {
    int query = own_query();
    if (query >= 0) update(query);
}
