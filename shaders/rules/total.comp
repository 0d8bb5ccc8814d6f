#version 430
// Adds up one of the terms that `tally.comp` left, in the total's x.
#include "lib/reduce.glsl"

uniform samplerBuffer terms;
uniform int first_term;

TOTAL term(int row) {
    return TOTAL(texelFetch(terms, first_term + row).x, 0.0, 0.0, 0.0);
}
