// The nth random number of this step, for a particle or for it and its present neighbor.
#include "lib/random.glsl"

PER_WORLD uvec2 seed;

uvec4 stream_of(int slot, vec4 particle) {
    return stream(seed, int(steps_before), ALL_PAIRS == 1 ? slot - first_particle : int(particle.w));
}

float random_number(int own_slot, vec4 own, int nth) {
    return draw(stream_of(own_slot, own), nth / 4)[nth % 4];
}

float pair_random_number(int own_slot, vec4 own, int nth) {
    return draw(stream_of(own_slot, own) ^ stream_of(other_slot, other).yzwx, nth / 4)[nth % 4];
}
