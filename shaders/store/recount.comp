#version 430
// Counts a world's rows after some have gone, and others were born.
#include "store/marks.glsl"
#include "lib/finite.glsl"

const int NO_ROOM = -1, NO_IDS = -2;  // as in store.py

void main() {
    int count = status.row_count, survivors = count - gone_before(count), born = parents_before(count);
    status.row_count = survivors + born;
#if BIRTHS
    int fault = survivors + born > room ? NO_ROOM : born > 0x7FFFFFFF - status.next_id ? NO_IDS : 0;
    if (fault != 0 && status.first_bad_step < 0) {
        note_bad_step(0u);
        status.fault = fault;
    }
    status.first_child = survivors;
    if (status.first_bad_step < 0) status.next_id += born;
    else status.row_count = 0;  // a world that has stopped costs nothing more
#endif
}
