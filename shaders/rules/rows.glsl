// A particle's row, and the fields that lie in row order. It needs `first_particle`.
#ifndef SHUFFLED
#define SHUFFLED 1
#define ROW_FLOAT_VECTORS 1
#define ROW_INT_VECTORS 1
#endif

uniform samplerBuffer row_floats;
uniform isamplerBuffer row_ints;

int row_of(int slot, vec4 particle) {
    return SHUFFLED == 1 ? int(particle.w) : slot - first_particle;
}

vec4 row_floats_of(int row, int nth) {
    return texelFetch(row_floats, (first_particle + row) * ROW_FLOAT_VECTORS + nth);
}

ivec4 row_ints_of(int row, int nth) {
    return texelFetch(row_ints, (first_particle + row) * ROW_INT_VECTORS + nth);
}
