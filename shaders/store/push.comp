#version 430
// The edit `Push`.
#include "store/pointer.glsl"
#ifndef FINE
#define FINE 1  // the velocity has a low part
#endif
#ifndef LOW_BY_ROW
#define LOW_BY_ROW 1  // a sort leaves that part in row order
#endif

FIELD(real, Velocity, velocity)
#if FINE
FIELD(float, Low, low)
#endif

uniform float strength;
uniform float core;

void main() {
    if (thread_index() >= thread_count) return;
    vec2 offset = offset_to_center(int(thread_index()));
    float away = length(offset);
    if (away >= radius) return;
    vec2 push = strength * (1.0 - away / radius) * offset / max(away, core);
    int first = velocity_at(int(thread_index()));
    velocity_words[first] += push.x;
    velocity_words[first + 1] += push.y;
#if FINE
    // The old low part is less than this rounding.
    first = low_at(LOW_BY_ROW != 0 ? row_in(int(thread_index())) : int(thread_index()));
    low_words[first] = low_words[first + 1] = 0.0;
#endif
}
