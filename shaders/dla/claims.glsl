// What became of each walker in this step, and lists of those that stopped, by hashed cell.
#include "dla/cells.glsl"
#include "dla/launch.glsl"
#ifndef CLAIM_SIDE
#define CLAIM_SIDE 256
#endif

const int FLYING = -1, LOST = -2;  // any other fate is the row that the walker touched

layout(std430) buffer Moved { Walker moved[]; };
layout(std430) buffer Fates { ivec2 fates[]; };  // (fate, next walker in the list)
layout(std430) buffer Claims { int claims[]; };  // each list's first walker, plus 1

int claim_index(ivec2 cell) {
    ivec2 folded = wrapped_cell(cell) & (CLAIM_SIDE - 1);
    return folded.y * CLAIM_SIDE + folded.x;
}
