#version 430
// Gives some words of a buffer one value.
#include "lib/thread.glsl"

uniform isamplerBuffer places;
uniform int first_word;
uniform uint word;
layout(std430) writeonly buffer Words { uint words[]; };

void main() {
    if (thread_index() < thread_count) words[first_word + texelFetch(places, int(thread_index())).x] = word;
}
