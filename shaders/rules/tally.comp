#version 430
// The terms of a rule's tally. Its own code is at the very end.
#include "rules/particle.glsl"
#ifndef TERMS
#define TERMS 1
#endif

uniform uint steps_before;

layout(std430) buffer WholeTotals { uvec2 whole_totals[]; };  // by world and term: low and high word
layout(std430) writeonly buffer Terms { float terms[]; };     // by term and row
uniform int all_rows;

void tally(vec4 own, int nth, int term) {
    if (term == 0) return;
    int total = world_index() * TERMS + nth;
    int high = (term >> 31) + int(atomicAdd(whole_totals[total].x, uint(term)) > ~uint(term));
    if (high != 0) atomicAdd(whole_totals[total].y, uint(high));
}

// Floats are added up later, in the order of their rows.
void tally(vec4 own, int nth, float term) {
    terms[nth * all_rows + first_particle + int(own.w)] = term;
}
