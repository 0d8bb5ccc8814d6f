#version 430
// Copies the living into shorter buffers, in the same order.
#include "lib/thread.glsl"
#include "gravity/motion.glsl"

layout(std430) readonly buffer Ids { int ids[]; };
layout(std430) readonly buffer NewRows { uint new_rows[]; };  // how many earlier rows live
layout(std430) writeonly buffer NewBodies { real4 new_bodies[]; };
layout(std430) writeonly buffer NewMotions { real4 new_motions[]; };
layout(std430) writeonly buffer NewIds { int new_ids[]; };

void main() {
    uint row = thread_index();
    if (row >= thread_count) return;
    uint new_row = new_rows[row];
    if (new_rows[row + 1u] == new_row) return;
    new_bodies[new_row] = bodies[row];
    new_motions[new_row] = motions[row];
    new_ids[new_row] = ids[row];
}
