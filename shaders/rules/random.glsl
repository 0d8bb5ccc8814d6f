// A step's random numbers, for a particle or a cell that is known by a number, or for a pair.
#include "lib/random.glsl"

PER_WORLD uvec2 seed;

uvec4 stream_of(int own) { return stream(seed, int(steps_before), own); }
uvec4 stream_of(int own, int other) { return stream_of(own) ^ stream_of(other).yzwx; }

// A stream's nth number is uniform from 0 to below 1. It has 24 first bits, and 24 later ones.
float first_bits(uvec4 key, int nth) {
    return draw(key, nth / 4)[nth % 4];
}

float later_bits(uvec4 key, int nth) {
    uvec4 spare = hashed(key + uint(nth / 4)) & 255u;
    uint bits = spare[nth % 4] << 16 | spare[(nth + 1) % 4] << 8 | spare[(nth + 2) % 4];
    return float(int(bits)) / (16777216.0 * 16777216.0);
}

// A place in a phase's random order. Each line can be undone, so no two numbers tie.
int turn_of(int number, int phase) {
    uvec4 key = stream_of(-1 - phase);
    uint x = (uint(number) ^ key.x) * 0x7FEB352Du;
    x = ((x ^ (x >> 15)) + key.y) * 0x846CA68Bu;
    x = (x ^ (x >> 16) ^ key.z) * 0x9E3779B1u;
    return int(x ^ (x >> 15));
}
