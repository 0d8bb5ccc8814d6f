// Notes the first step that blows up. Steps count from 0 at the last check.
#include "lib/real.glsl"

uniform uint unchecked_steps;  // taken before this dispatch

layout(std430) buffer FirstBad { uint first_bad; };

const float LARGEST = 1e36;  // as in arrays.py

// A driver may assume that there is no NaN, so look at the bits: they order like the magnitudes.
void require_finite(real3 value, uint steps_on) {
    uvec3 magnitude = floatBitsToUint(vec3(value)) & 0x7FFFFFFFu;
    if (any(greaterThanEqual(magnitude, uvec3(floatBitsToUint(LARGEST))))) {
        atomicMin(first_bad, unchecked_steps + steps_on);
    }
}
