// The counters that every store begins with, for the passes that write them.
#include "lib/thread.glsl"

struct Status {
    int row_count;
    int first_bad_step;  // the first to blow up, modulo 2^31, or else -1
    int candidates;      // in the cells around a typical particle
    int fault;           // what went wrong in that step, where the passes tell
    int first_child;     // the row of the first that was born in the last step
    int next_id;
    int others[10];
};
layout(std430) buffer Counters { Status statuses[]; };
#define status statuses[world_index()]
