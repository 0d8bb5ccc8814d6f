#version 430
// Marks the particles that a step has said die or split, for `Store.renew`.
#include "store/field.glsl"
#include "lib/live_count.glsl"
#ifndef DIES
#define DIES 1
#define SPLITS 1
#endif

#if DIES
FIELD(int, Dies, dies)
#endif
#if SPLITS
FIELD(int, Splits, splits)
#endif

uniform int room;
layout(std430) writeonly buffer Marks { uint marks[]; };

void main() {
    int row = int(thread_index()), place = room * world_index() + row, mark = place + room * world_index();
    if (row >= live_count()) return;
#if DIES
    marks[mark] = uint(dies_words[dies_at(place)]);
#endif
#if SPLITS
    marks[mark + room] = uint(splits_words[splits_at(place)]);
#endif
}
