#version 430
// Copies the rows that stay into another buffer, in row order and without gaps. Children follow.
#include "store/field.glsl"
#include "store/marks.glsl"
#include "lib/live_count.glsl"
#ifndef WORDS
#define WORDS 4
#define ROW_WORD 3  // where a record holds its row and its id, or else -1
#define ID_WORD 0
#endif

struct Record { uint words[WORDS]; };
layout(std430) readonly buffer Source { Record source[]; };
layout(std430) writeonly buffer Target { Record target[]; };

void put(int row, Record record) {
#if ROW_WORD >= 0
    record.words[ROW_WORD] = floatBitsToUint(float(row));
#endif
    target[room * world_index() + row] = record;
}

void main() {
    int count = live_count(), nth = int(thread_index());
    if (nth >= count) return;
    int slot = room * world_index() + nth, row = SHUFFLED == 1 ? row_in(slot) : nth;
    Record record = source[slot];
    int gone = gone_before(row);
    if (gone_before(row + 1) == gone) put(row - gone, record);
#if BIRTHS
    int elder = parents_before(row), child = count - gone_before(count) + elder;
    if (parents_before(row + 1) == elder || child >= room) return;
#if ID_WORD >= 0
    record.words[ID_WORD] = uint(next_id() + elder);
#endif
    put(child, record);
#endif
}
