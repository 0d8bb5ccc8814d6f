#version 430
// A body joins its choice if that one chose itself. The rest of a chain waits for a later step.
#include "lib/thread.glsl"
#include "lib/real.glsl"

layout(std430) readonly buffer Choices { real4 choices[]; };
layout(std430) writeonly buffer Hosts { uint hosts[]; };  // its own row, for a body that lives on
layout(std430) writeonly buffer Living { uint living[]; };
layout(std430) buffer Guests { uint guests[]; };
layout(std430) buffer Absorbed { uint absorbed; };

uint choice_of(uint row) {
    return choices[row].y > 0.0 ? uint(choices[row].y) - 1u : row;
}

void main() {
    uint row = thread_index();
    if (row >= thread_count) return;
    uint choice = choice_of(row);
    bool joins = choice != row && choice_of(choice) == choice;
    hosts[row] = joins ? choice : row;
    living[row] = uint(!joins);
    if (joins) {
        atomicAdd(guests[choice], 1u);
        atomicAdd(absorbed, 1u);
    }
}
