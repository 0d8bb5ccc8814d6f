#version 430
// Many whole steps in one dispatch, for walkers so few that one group moves them all.
// For software drivers only: it writes nine buffers, where OpenGL 4.3 promises eight.
#define FRESH coherent
#include "dla/move.glsl"
#include "dla/give_way.glsl"
#include "dla/settle.glsl"
#include "dla/enroll.glsl"

uniform int steps;

void end_pass() {
    groupMemoryBarrier();
    barrier();
}

void main() {
    int lane = int(gl_LocalInvocationID.x);
    for (int taken = 0; taken < steps; taken++) {
        for (int index = lane; index < walker_count; index += GROUP_SIZE) walk(index, now + taken);
        end_pass();
        for (int index = lane; index < walker_count; index += GROUP_SIZE) give_way(index);
        end_pass();
        settle(now + taken);
        end_pass();
        for (int row = first_new + lane; row < disc_count; row += GROUP_SIZE) enroll(row);
        end_pass();
    }
    note_if_cut_short();
}
