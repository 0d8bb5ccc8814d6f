#version 430
// Each body chooses the heaviest within the merge radius, perhaps itself: (mass, row + 1, 0, 0).
#define OWN_COMBINED
#include "lib/all_pairs.glsl"

uniform double reach_squared;
uniform isamplerBuffer ids;

real4 pair(real4 self, real4 other, uint row, uint other_row) {
    real3 rough = other.xyz - self.xyz;
    if (dot(rough, rough) > 1.001 * real(reach_squared)) return real4(0.0);
    // The reference's very operations, so that no merge hangs on rounding.
    precise dvec3 d = dvec3(other.xyz) - dvec3(self.xyz);
    precise double squared = d.x * d.x + d.y * d.y + d.z * d.z;
    bool near = squared < reach_squared || row == other_row;
    return near ? real4(other.w, other_row + 1u, 0.0, 0.0) : real4(0.0);
}

int id_of(real4 choice) {
    return texelFetch(ids, int(choice.y) - 1).x;
}

real4 combined(real4 first, real4 second) {
    if (second.y == 0.0) return first;
    if (first.y == 0.0 || second.x > first.x) return second;
    return second.x == first.x && id_of(second) < id_of(first) ? second : first;
}
