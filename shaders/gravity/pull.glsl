// Softened Newtonian gravity, without g. A body is (x, y, z, mass).
#include "lib/thread.glsl"
#include "lib/real.glsl"
#ifndef TIDES
#define TIDES 1
#endif
#ifndef SINGULAR
#define SINGULAR 1  // the softening is too small to keep a pair at distance 0 finite
#endif

PER_WORLD real softening_squared;

// (m d / r^3, m / r), where r^2 = |d|^2 + softening^2
real4 pull(real3 here, real4 other) {
    real3 d = other.xyz - here;
    real squared = softening_squared + d.x * d.x + d.y * d.y + d.z * d.z;
    real inverse = inversesqrt(squared);
#if DOUBLE  // OpenGL promises only single precision for that root, so take a third-order step
    real off = 1.0 - squared * inverse * inverse;
    inverse += inverse * off * (0.5 + 0.375 * off);
    if (squared == 0.0) return real4(0.0);
#endif
#if SINGULAR
    if (d == real3(0.0)) return real4(d, softening_squared > 0.0 ? other.w * inverse : 0.0);
#endif
    real potential = other.w * inverse;
    return real4(d * (potential * (inverse * inverse)), potential);
}

// m / r^3, without softening
real tide(real3 here, real4 other) {
    real3 d = other.xyz - here;
    real inverse = inversesqrt(dot(d, d));
    return d == real3(0.0) ? real(0.0) : other.w * inverse * inverse * inverse;
}
