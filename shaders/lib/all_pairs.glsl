// For each body, the sum of `pair` over all bodies, itself included, in row order.
// A dispatch covers one slice of the sources. Tiles are summed by themselves first, which keeps
// small terms from being lost in a long sum.
#include "lib/thread.glsl"
#include "lib/real.glsl"
#ifndef BODIES_PER_THREAD
#define BODIES_PER_THREAD 1
#define TILE 256
#endif

// What a kernel supplies. With OWN_COMBINED, something else takes the place of adding.
real4 pair(real4 self, real4 other, uint row, uint other_row);
#ifdef OWN_COMBINED
real4 combined(real4 first, real4 second);
#else
real4 combined(real4 first, real4 second) {
    return first + second;
}
#endif

uniform uint count;
uniform uint first_source;
uniform uint end_source;

layout(std430) readonly buffer Bodies { real4 bodies[]; };
layout(std430) buffer Sums { real4 sums[]; };
#if SOFTWARE
layout(std140) uniform Tile { real4 tile[TILE]; };  // the slice: llvmpipe's shared memory is slow
#else
shared real4 tile[TILE];  // one body from each thread of the group
#endif

uint rows[BODIES_PER_THREAD];
real4 selves[BODIES_PER_THREAD];
real4 totals[BODIES_PER_THREAD];

void add_tile(uint first, uint size) {
    real4 parts[BODIES_PER_THREAD];
    for (int k = 0; k < BODIES_PER_THREAD; k++) parts[k] = real4(0.0);
    for (uint place = 0u; place < size; place++) {
        real4 other = tile[place];
        for (int k = 0; k < BODIES_PER_THREAD; k++) {
            parts[k] = combined(parts[k], pair(selves[k], other, rows[k], first + place));
        }
    }
    for (int k = 0; k < BODIES_PER_THREAD; k++) totals[k] = combined(totals[k], parts[k]);
}

void main() {
    uint lane = gl_LocalInvocationID.x;
    for (int k = 0; k < BODIES_PER_THREAD; k++) {
        rows[k] = (group_index() * uint(BODIES_PER_THREAD) + uint(k)) * uint(GROUP_SIZE) + lane;
        selves[k] = bodies[min(rows[k], count - 1u)];
        totals[k] = real4(0.0);
    }
#if SOFTWARE
    add_tile(first_source, end_source - first_source);
#else
    for (uint first = first_source; first < end_source; first += uint(TILE)) {
        tile[lane] = bodies[min(first + lane, count - 1u)];
        barrier();
        if (first + uint(TILE) <= end_source) add_tile(first, uint(TILE));  // constant, so it unrolls
        else add_tile(first, end_source - first);
        barrier();
    }
#endif
    for (int k = 0; k < BODIES_PER_THREAD; k++) {
        if (rows[k] < count) {
            sums[rows[k]] = first_source == 0u ? totals[k] : combined(sums[rows[k]], totals[k]);
        }
    }
}
