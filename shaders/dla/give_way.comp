#version 430
// Takes each walker back to where it first stood on ground that an earlier launch has claimed.
// It waits there for the next step, when the new disc is in place.
#include "dla/claims.glsl"

uniform samplerBuffer trails;
uniform isamplerBuffer squares;  // each list's first claim, plus 1
uniform samplerBuffer claims;    // four for each walker: (x, y, next in the list)
layout(std430) readonly buffer Walkers { Walker walkers[]; };
layout(std430) buffer Moved { Walker moved[]; };
layout(std430) buffer Fates { ivec2 fates[]; };  // (fate, moves begun)

bool is_claimed(vec2 position, int index) {
    int claim = texelFetch(squares, square_at(ivec2(floor(position)))).x - 1;
    while (claim != NONE) {
        vec3 listed = texelFetch(claims, claim).xyz;
        vec2 offset = wrapped(listed.xy - position);
        if (claim < 4 * index && dot(offset, offset) < CLAIM_REACH * CLAIM_REACH) return true;
        claim = int(listed.z);
    }
    return false;
}

void main() {
    int index = int(thread_index());
    if (index >= walker_count) return;
    ivec2 fate = fates[index];
    int move = 0;
    while (move < fate.y && !is_claimed(texelFetch(trails, move * walker_room + index).xy, index)) {
        move++;
    }
    if (move < fate.y) {
        fates[index].x = FLYING;
        moved[index].position = texelFetch(trails, move * walker_room + index).xy;
        moved[index].heading = walkers[index].heading;
    } else if (fate.x >= 0 && reach_of(moved[index].position) > limit) {
        atomicMin(first_beyond, index);
    }
}
