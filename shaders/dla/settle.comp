#version 430
// Gives rows to the walkers that stuck, closes the ranks of the others and launches new ones, all
// in launch order. It runs as one group, in which each thread takes a run of walkers.
#include "dla/claims.glsl"
#ifndef MOST_WALKERS
#define MOST_WALKERS 32768
#endif

layout(std430) readonly buffer Moved { Walker moved[]; };
layout(std430) readonly buffer Fates { ivec2 fates[]; };
layout(std430) readonly buffer Claims { vec4 claims[]; };
layout(std430) writeonly buffer Squares { int squares[]; };
layout(std430) writeonly buffer Walkers { Walker walkers[]; };
layout(std430) writeonly buffer Discs { vec4 discs[]; };
layout(std430) buffer Lineage { ivec4 lineage[]; };  // (parent, arrival, tree, generation)

uniform int rate;
uniform int crowding_in_1024ths;

shared ivec2 tallies[GROUP_SIZE];  // (stuck, flying)

int walkers_allowed(int count) {
    int root = int(sqrt(float(count)) + 0.5);
    root -= int(root * root > count);
    return BROWNIAN == 1 ? min(1 + root * crowding_in_1024ths / 1024, MOST_WALKERS) : MOST_WALKERS;
}

void main() {
    int lane = int(gl_LocalInvocationID.x), run = (walker_count + GROUP_SIZE - 1) / GROUP_SIZE;
    int begin = lane * run, end = min(begin + run, walker_count);
    int old_count = disc_count, last = first_beyond, first_launch = launched;
    float extent = intBitsToFloat(extent_bits);

    ivec2 own = ivec2(0);
    for (int index = begin; index < end; index++) {
        int fate = fates[index].x;
        own += ivec2(fate >= 0 && index <= last, fate == FLYING);
    }
    tallies[lane] = own;
    barrier();
    ivec2 before = ivec2(old_count, 0), total = before;
    for (int other = 0; other < GROUP_SIZE; other++) {
        if (other == lane) before = total;
        total += tallies[other];
    }

    for (int index = begin; index < end; index++) {
        int fate = fates[index].x;
        Walker walker = moved[index];
        if (fate == FLYING) walkers[before.y++] = walker;
        vec2 claimed = claims[4 * index].xy;  // perhaps in an earlier step, which does no harm
        for (int corner = 0; corner < 4; corner++) squares[claimed_square(claimed, corner)] = 0;
        if (fate >= 0 && index <= last && before.x < max_discs) {
            ivec4 parent = lineage[fate];
            lineage[before.x] = ivec4(fate, max(now + 1, parent.y), parent.z, parent.w + 1);
            discs[before.x++].xy = walker.position;
        }
    }

    int count = max(min(total.x, max_discs), old_count);
    bool full = count >= max_discs || last != LARGEST_INT || extent > limit;
    int launches = full ? 0 : clamp(walkers_allowed(count) - total.y, 0, rate);
    for (int nth = lane; nth < launches; nth += GROUP_SIZE) {
        walkers[total.y + nth] = launch_from(rim_around(extent), first_launch + nth);
    }
    if (lane == 0) {
        first_new = old_count;
        disc_count = count;
        walker_count = full ? 0 : total.y + launches;
        launched = (first_launch + launches) & LARGEST_INT;
    }
}
