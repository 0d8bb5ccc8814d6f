#version 430
// Moves each item behind all smaller digits, and all earlier items with its own digit.
#include "compute/sort.glsl"

uniform usamplerBuffer starts;
layout(std430) writeonly buffer Target { uvec4 target[]; };

void main() {
    if (thread_index() >= thread_count) return;
    int first = int(thread_index()) * RUN;
    for (int i = first; i < min(first + RUN, count); i++) {
        uvec4 item = texelFetch(source, i);
        uint digit = digit_of(item);
        target[texelFetch(starts, slot_of(digit)).x + tally_of(digit)] = item;
        tally(digit);
    }
}
