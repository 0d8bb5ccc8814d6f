// The neighbor loop. A shader includes it and defines the three functions declared below.
// Sums are integers, so that they don't depend on the order within a cell, which atomics decide.
#include "lib/thread.glsl"
#include "lib/grid.glsl"

// A shader whose terms are too large for 32-bit sums defines its own addition (see lib/wide.glsl).
#ifndef ADD
#define ADD(a, b) ((a) + (b))
#endif
// On a torus under three cells across, a particle's cell doesn't tell which image is the nearest.
#ifndef TIGHT
#define TIGHT 0
#endif

uniform samplerBuffer sorted;
uniform usamplerBuffer cell_start;
uniform ivec2 around;  // cells within reach on each side

// A query with more than `turns` candidates is left to the CROWDED form of the kernel. That takes
// several dispatches, each of which skips `done` candidates and looks at `turns`.
#ifndef CROWDED
#define CROWDED 0
#endif
uniform int done;
uniform int turns;
#if CROWDED
layout(std430) buffer Partial { ivec4 partial[]; };
#endif
layout(std430) writeonly buffer Unfinished { uint unfinished; };

// Loads what the other two need, and gives the place to look around.
vec2 begin(int query);
// The term for one particle in the nearby cells, at any distance. It may be the query itself.
ivec4 pair(vec2 offset, vec4 other);
void finish(int query, ivec4 sum);

int start_of(int cell) {
    return int(texelFetch(cell_start, cell).x);
}

void main() {
    if (thread_index() >= thread_count) return;
    int query = int(thread_index());
    vec2 here = begin(query);

    // Up to 3 rows of cells. Each is one range of particles, or two where it crosses the edge.
    ivec2 span = min(cells, 2 * around + 1);
    ivec2 corner = cell_of(here) - around;
    ivec2 first_lap = corner >> 31;  // -1 where the corner lies across an edge
    corner += cells & first_lap;
    int overhang = max(corner.x + span.x - cells.x, 0);
    int ranges = overhang > 0 ? 2 * span.y : span.y;

    ivec4 sum = ivec4(0);
    int skip = done;
    for (int range = 0; range < ranges; range++) {
        bool beyond = range >= span.y;
        int row = corner.y + (beyond ? range - span.y : range);
        int row_start = (row < cells.y ? row : row - cells.y) * cells.x;
        int first = start_of(row_start + (beyond ? 0 : corner.x));
        int last = start_of(row_start + (beyond ? overhang : corner.x + span.x - overhang));
        int stop = min(last, first + skip + turns);
        vec2 origin = here;
#if WRAP && !TIGHT
        origin -= world * vec2(first_lap + ivec2(beyond, row >= cells.y));
#endif
        for (int j = first + max(skip, 0); j < stop; j++) {
            vec4 other = texelFetch(sorted, j);
            vec2 offset = other.xy - origin;
#if WRAP && TIGHT
            offset -= world * roundEven(offset * (1.0 / world));
#endif
            sum = ADD(sum, pair(offset, other));
        }
        skip -= last - first;
    }

    int candidates = done - skip;
#if CROWDED
    if (candidates <= max(done, turns)) return;  // an earlier dispatch has finished it
    if (done > 0) sum = ADD(sum, partial[query]);
    partial[query] = sum;
#endif
    if (candidates > done + turns) unfinished = 1u;
    else finish(query, sum);
}
