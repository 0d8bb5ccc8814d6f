#version 430
// Counts each digit in each run.
#include "compute/sort.glsl"

layout(std430) writeonly buffer Counts { uint counts[]; };

void main() {
    if (thread_index() >= thread_count) return;
    int first = int(thread_index()) * RUN;
    for (int i = first; i < min(first + RUN, count); i++) tally(digit_of(texelFetch(source, i)));
    for (uint digit = 0u; digit < 16u; digit++) counts[slot_of(digit)] = tally_of(digit);
}
