// Gives rows to the walkers that stuck, closes the ranks of the others and launches new ones, all
// in launch order. It runs as one group, in which each thread takes a run of walkers.
#include "dla/cells.glsl"
#include "dla/claims.glsl"
#include "dla/lineage.glsl"
#ifndef MOST_WALKERS
#define MOST_WALKERS 32768
#endif

uniform int rate;
uniform int crowding_in_1024ths;

shared ivec2 tallies[GROUP_SIZE];  // (stuck, flying)

int walkers_allowed(int count) {
    int root = int(sqrt(float(count)) + 0.5);
    root -= int(root * root > count);
    return BROWNIAN == 1 ? min(1 + root * crowding_in_1024ths / 1024, MOST_WALKERS) : MOST_WALKERS;
}

void settle(int step_number) {
    int lane = int(gl_LocalInvocationID.x), run = (walker_count + GROUP_SIZE - 1) / GROUP_SIZE;
    int begin = lane * run, end = min(begin + run, walker_count);
    int old_count = disc_count, last = first_beyond, first_launch = launched;
    float extent = intBitsToFloat(extent_bits);

    ivec2 own = ivec2(0);
    for (int index = begin; index < end; index++) {
        int fate = flights[index].fate;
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
        int fate = flights[index].fate;
        Walker walker = flights[index].end;
        if (fate == FLYING) flights[before.y++].start = walker;
        clear_claimed_squares(index);
        if (fate >= 0 && index <= last && before.x < max_discs) {
            ivec4 parent = lineage[fate];
            lineage[before.x] = ivec4(fate, max(step_number + 1, parent.y), parent.z, parent.w + 1);
            imageStore(discs, before.x, vec4(walker.position, before.x, 0.0));
            before.x++;
        }
    }

    int count = max(min(total.x, max_discs), old_count);
    bool full = count >= max_discs || last != LARGEST_INT || extent > limit;
    int launches = full ? 0 : clamp(walkers_allowed(count) - total.y, 0, rate);
    for (int nth = lane; nth < launches; nth += GROUP_SIZE) {
        flights[total.y + nth].start = launch_from(rim_around(extent), first_launch + nth);
    }
    if (lane == 0) {
        first_new = old_count;
        disc_count = count;
        walker_count = full ? 0 : total.y + launches;
        launched = (first_launch + launches) & LARGEST_INT;
    }
}
