#version 430
// The terms of a rule's tally. Its own code is at the very end.
#include "rules/particle.glsl"
#ifndef TERMS
#define TERMS 1
#endif

uniform uint steps_before;

// Each term has BINS sums of 64 bits, which come out the same in any order. Integers go into the
// first. A float's digits go into the bin of its exponent, and the last bin counts those not finite.
const int EXPONENTS_PER_BIN = 4, BINS = 256 / EXPONENTS_PER_BIN + 1;
layout(std430) buffer Totals { uvec2 totals[]; };  // by world, term and bin: low and high word

void add_to_bin(int nth, int bin, int term) {
    if (term == 0) return;
    int total = (world_index() * TERMS + nth) * BINS + bin;
    int high = (term >> 31) + int(atomicAdd(totals[total].x, uint(term)) > ~uint(term));
    if (high != 0) atomicAdd(totals[total].y, uint(high));
}

void tally(int nth, int term) {
    add_to_bin(nth, 0, term);
}

void tally(int nth, float term) {
    int bits = floatBitsToInt(term), exponent = (bits >> 23) & 0xFF;
    int digits = exponent == 0 ? 0 : ((bits & 0x7FFFFF) | 0x800000) << (exponent % EXPONENTS_PER_BIN);
    bool is_finite = exponent < 0xFF;
    add_to_bin(nth, is_finite ? exponent / EXPONENTS_PER_BIN : BINS - 1, is_finite && bits < 0 ? -digits : digits);
}
