#version 430
// The direct sum: each body's acceleration without g, or with POTENTIAL its depth of potential.
// With TIDES, the fourth number is its sum of m / r^3.
#include "lib/all_pairs.glsl"
#include "gravity/pull.glsl"
#ifndef POTENTIAL
#define POTENTIAL 0
#endif

real4 pair(real4 self, real4 other, uint row, uint other_row) {
    real4 term = pull(self.xyz, other);
#if POTENTIAL
    return real4(0.0, 0.0, 0.0, row == other_row ? 0.0 : term.w);
#elif TIDES
    return real4(term.xyz, tide(self.xyz, other));
#else
    return real4(term.xyz, 0.0);
#endif
}
