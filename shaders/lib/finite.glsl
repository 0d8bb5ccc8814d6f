// Notes the first step that blows up.
#include "lib/thread.glsl"
#include "lib/real.glsl"
#include "lib/counters.glsl"

uniform uint steps_before;  // this dispatch, modulo 2^31

const float LARGEST = 1e36;  // as in arrays.py

// A driver may assume that there is no NaN, so look at the bits: they order like the magnitudes.
bool is_finite(vec3 value) {
    return all(lessThan(floatBitsToUint(value) & 0x7FFFFFFFu, uvec3(floatBitsToUint(LARGEST))));
}

void note_bad_step(uint steps_on) {
    atomicCompSwap(status.first_bad_step, -1, int((steps_before + steps_on + 1u) & 0x7FFFFFFFu));
}

// Of several faults in the first bad step, the greatest stays, whichever thread comes first.
void note_fault(int fault) {
    int step_number = int((steps_before + 1u) & 0x7FFFFFFFu);
    int first = atomicCompSwap(status.first_bad_step, -1, step_number);
    if (first == -1 || first == step_number) atomicMax(status.fault, fault);
}

void require_finite(real3 value, uint steps_on) {
    if (!is_finite(vec3(value))) note_bad_step(steps_on);
}
