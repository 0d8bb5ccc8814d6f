#version 430
// Withdraws each walker that has stopped within 1 of where an earlier launch stopped.
#include "dla/claims.glsl"

bool is_preceded(int index, vec2 place) {
    ivec2 low = cell_of(place - 1.0);
    for (int corner = 0; corner < 4; corner++) {
        int other = claims[claim_index(low + ivec2(corner & 1, corner >> 1))] - 1;
        for (; other != NONE; other = fates[other].y) {
            vec2 offset = wrapped(moved[other].position - place);
            if (other < index && dot(offset, offset) < 1.0) return true;
        }
    }
    return false;
}

void main() {
    int index = int(thread_index());
    if (index >= walker_count || fates[index].x < 0) return;
    vec2 place = moved[index].position;
    if (is_preceded(index, place)) {
        fates[index].x = LOST;
    } else if (reach_of(place) > limit) {
        atomicMin(first_beyond, index);
    }
}
