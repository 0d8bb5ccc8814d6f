// What is remembered of a particle, under its row: its position, and the value that colors it.
#ifndef SHUFFLED
#define SHUFFLED 1
#define SHADE_WIDTH 1
#define HAS_IDS 1
#endif
in vec3 position;
in float row;
in vec3 shade_value;
in vec2 id_halves;  // a float holds 16 bits of an id exactly

int own_row() {
    return SHUFFLED == 1 ? int(row) : gl_VertexID;
}

vec4 own_values() {
    return vec4(position, SHADE_WIDTH == 0 ? 0.0 : SHADE_WIDTH == 1 ? shade_value.x : length(shade_value));
}
