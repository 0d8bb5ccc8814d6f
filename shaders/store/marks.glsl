// The marks of `Store.renew`, added up: those of the rows that go, and with BIRTHS of the parents.
#include "lib/thread.glsl"
#ifndef BIRTHS
#define BIRTHS 0
#endif

uniform int room;  // of each world
uniform usamplerBuffer marks_before;

int marked_before(int first, int row) {
    first += 2 * room * world_index();
    return int(texelFetch(marks_before, first + row).x - texelFetch(marks_before, first).x);
}

int gone_before(int row) { return marked_before(0, row); }
int parents_before(int row) { return BIRTHS == 1 ? marked_before(room, row) : 0; }
